package dev.tosail.ops;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import java.util.List;

/** An operator that is nothing but its formula, which replaces it before quantization. */
public interface Composite extends Expandable {
  /**
   * The formula for a model that will be quantized. It may round less often, since it need not hold
   * at NaN and the infinities.
   */
  default Node expandForQuantizing(List<Node> in, Builder b) {
    return expand(in, b);
  }
}
