package dev.tosail.ops;

import dev.tosail.ir.Op;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.Optional;

/**
 * An operator whose every result element depends on the operands' elements at the same index alone,
 * so that it works in any axis order.
 */
public interface Elementwise extends Op {
  @Override
  default Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    return Reordered.all(this, in, order);
  }
}
