package dev.tosail.internal.ethosu;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Op;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.spi.Rule;
import java.util.Optional;

/** The U55 finds the largest of int8 or int16 values. Other extremes are built from what it has. */
final class Extremes implements Rule {
  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    if (!(node.op() instanceof IntegerReduce reduce)
        || reduce.kind() == Reduce.Kind.SUM
        || node.type().dtype() == DType.BOOL) {
      return Optional.empty();
    }
    if (node.type().dtype() == DType.INT32) {
      return Optional.of(byHalves(b, node.input(0), reduce));
    }
    return reduce.kind() == Reduce.Kind.MIN
        ? Optional.of(smallest(b, node, reduce.axis()))
        : Optional.empty();
  }

  /** The halves overlap where a length is odd. */
  private static Node byHalves(Builder b, Node x, IntegerReduce reduce) {
    Op better = reduce.kind() == Reduce.Kind.MAX ? IntegerBinary.MAXIMUM : IntegerBinary.MINIMUM;
    int axis = reduce.axis();
    Node left = x;
    for (int length = x.shape().dim(axis); length > 1; length = left.shape().dim(axis)) {
      int half = (length + 1) / 2;
      left =
          b.add(
              better,
              Formulas.slice(b, left, axis, 0, half),
              Formulas.slice(b, left, axis, length - half, half));
    }
    return left;
  }

  /**
   * Vela would invert the codes likewise, but only after it has fused the RESCALE that follows,
   * which then gets inverted codes.
   */
  private static Node smallest(Builder b, Node node, int axis) {
    Node largest = b.add(new IntegerReduce(Reduce.Kind.MAX, axis), inverted(b, node.input(0)));
    Node result = inverted(b, largest);
    return b.addLike(node.type(), result.op(), result.input(0));
  }

  private static Node inverted(Builder b, Node x) {
    DType kind = x.type().dtype();
    Node ones = b.constant(Tensor.filled(TensorType.of(kind, Shape.ones(x.shape().rank())), -1));
    return Int32.of(b, ones).minus(Int32.of(b, x)).as(kind);
  }
}
