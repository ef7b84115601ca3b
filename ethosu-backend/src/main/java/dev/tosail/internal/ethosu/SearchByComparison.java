package dev.tosail.internal.ethosu;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.tosa.ArgMax;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.spi.Rule;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The U55's ARGMAX is for short rows of int8. For others, each element that equals its row's
 * maximum scores its distance from the end, and the best score tells the first of them.
 */
final class SearchByComparison implements Rule {
  private static final int LONGEST_NATIVE_ROW = 127;

  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    if (!(node.op() instanceof ArgMax search)
        || !Set.of(DType.INT8, DType.INT16).contains(node.input(0).type().dtype())) {
      return Optional.empty();
    }
    Node x = node.input(0);
    int axis = search.axis();
    int last = x.shape().dim(axis) - 1;
    boolean bytes = x.type().dtype() == DType.INT8;
    if ((bytes && last < LONGEST_NATIVE_ROW) || last > Short.MAX_VALUE) {
      return Optional.empty();
    }
    IntegerReduce largest = new IntegerReduce(Reduce.Kind.MAX, axis);
    Node maxima = b.add(largest, x);
    Node wins = ByteTables.equal(b, x, maxima);
    TensorType row = TensorType.of(DType.INT16, Shape.ones(x.shape().rank()).with(axis, last + 1));
    Node distances =
        b.constant(Tensor.ofInts(row, IntStream.rangeClosed(0, last).map(i -> last - i).toArray()));
    Node scores =
        Int32.of(b, Int32.of(b, wins).as(DType.INT16))
            .times(Int32.of(b, distances))
            .as(DType.INT16);
    Int32 best = Int32.of(b, b.add(largest, scores));
    return Optional.of(Formulas.reshape(b, best.number(last).minus(best).node(), node.shape()));
  }
}
