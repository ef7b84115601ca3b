package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.kernels.FloatRows;
import dev.tosail.internal.ops.Operands;
import dev.tosail.internal.ops.Rows;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.Optional;

/**
 * The terms of a softmax along an axis, relative to the largest, which is 1. A second operand is a
 * mask of 0 and 1 that broadcasts: where it is 0, a value takes no part and its term is 0.
 */
public record Exponentials(int axis) implements Expandable {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireFloats(in);
    Operands.requireAxis(in.get(0), axis);
    checkArgument(
        in.size() == 1 || Operands.broadcast(in).equals(in.get(0)), "the mask does not fit");
    return in.get(0);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return Rows.mapAlong(axis, in, Exponentials::terms);
  }

  /** Of operands whose axis is the last. The array is a new one. */
  static float[] terms(FloatRows rows, List<Tensor> in) {
    if (in.size() == 1) {
      return rows.exponentials(in.get(0).borrowFloats());
    }
    float[] mask = Operands.expand(in.get(1), in.get(0).shape()).borrowFloats();
    float[] scores = fillMasked(in.get(0).floats(), mask, Float.NEGATIVE_INFINITY);
    return fillMasked(rows.exponentials(scores), mask, 0);
  }

  private static float[] fillMasked(float[] values, float[] mask, float fill) {
    for (int i = 0; i < values.length; i++) {
      values[i] = mask[i] <= 0.5f ? fill : values[i];
    }
    return values;
  }

  @Override
  public Node expand(List<Node> in, Builder b) {
    Node x = in.get(0);
    Optional<Node> kept =
        in.stream().skip(1).findFirst().map(mask -> Formulas.binary(b, Compare.GREATER, mask, 0.5));
    Node scores = orElse(kept, x, Double.NEGATIVE_INFINITY, b);
    Node largest = b.add(new Reduce(Reduce.Kind.MAX, List.of(axis)), scores);
    return orElse(kept, b.add(Unary.EXP, b.add(Binary.SUBTRACT, scores, largest)), 0, b);
  }

  private static Node orElse(Optional<Node> kept, Node x, double fill, Builder b) {
    return kept.map(mask -> b.add(new Select(), mask, x, Formulas.scalar(b, x, fill))).orElse(x);
  }

  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    return Reordered.all(new Exponentials(order.positionOf(axis)), in, order);
  }
}
