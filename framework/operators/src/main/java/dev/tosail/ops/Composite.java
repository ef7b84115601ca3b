package dev.tosail.ops;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.spi.Target;
import java.util.List;

/** An operator that is nothing but its formula, which replaces it before quantization. */
public interface Composite extends Expandable {
  /**
   * The formula that suits a target. Unless that has the feature {@code float}, the model will be
   * quantized, and the formula need not hold at NaN and the infinities.
   */
  default Node expandFor(Target target, List<Node> in, Builder b) {
    return expand(in, b);
  }
}
