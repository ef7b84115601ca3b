package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.internal.ops.Rows;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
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
    Shape shape = in.get(0).shape();
    float[] values = in.get(0).floats();
    boolean masked = in.size() > 1;
    float[] mask = masked ? Operands.expand(in.get(1), shape).borrowFloats() : values;
    Rows rows = Rows.along(shape, axis);
    for (int row = 0; row < rows.count() && values.length > 0; row++) {
      int first = rows.at(row, 0);
      int end = first + rows.length() * rows.step();
      float largest = Float.NEGATIVE_INFINITY;
      for (int i = first; i < end; i += rows.step()) {
        largest = masked && mask[i] <= 0.5 ? largest : Math.max(largest, values[i]);
      }
      for (int i = first; i < end; i += rows.step()) {
        values[i] = masked && mask[i] <= 0.5 ? 0 : (float) Math.exp(values[i] - largest);
      }
    }
    return Tensor.ofFloats(in.get(0).type(), values);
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
