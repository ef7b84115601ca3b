package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Window;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;

/**
 * Runs a sliding window as TOSA wants it: over two axes of NHWC, with a stride that divides
 * exactly.
 */
final class ChannelsLast {
  private ChannelsLast() {}

  /** Transposes stay outermost, so that those of neighbouring layers meet and cancel. */
  static Node slide(Node input, Window window, Builder b, BiFunction<Node, Window, Node> layer) {
    int rank = input.shape().rank();
    Permutation toLast = Permutation.moving(rank, 1, rank - 1);
    Node x = Formulas.transpose(b, input, toLast);
    if (rank == 3) {
      x = Formulas.reshape(b, x, x.shape().replace(1, 1, 1));
    }
    Window flat = window.asTwoAxes();
    Shape positions = flat.slide(x.shape(), 1);
    List<Integer> stride = new ArrayList<>(flat.stride());
    List<Integer> padAfter = new ArrayList<>(flat.padAfter());
    for (int axis = 0; axis < 2; axis++) {
      int size = x.shape().dim(axis + 1);
      int unreached = flat.unreached(axis, size);
      int trimmed = Math.min(unreached, padAfter.get(axis));
      if (unreached - trimmed >= size) {
        throw new Refusal(
            "its kernel sees nothing but padding", "Use less padding or a smaller stride");
      }
      padAfter.set(axis, padAfter.get(axis) - trimmed);
      x = Formulas.slice(b, x, axis + 1, 0, size - (unreached - trimmed));
      if (positions.dim(axis + 1) == 1) {
        // A stride that is never taken need not count against the NPU's limit.
        stride.set(axis, 1);
      }
    }
    Node result = layer.apply(x, flat.withStride(stride).withPadding(flat.padBefore(), padAfter));
    if (rank == 3) {
      result = Formulas.reshape(b, result, result.shape().replace(1, 2));
    }
    return Formulas.transpose(b, result, toLast.inverse());
  }
}
