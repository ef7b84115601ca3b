package dev.tosail.ops;

import dev.tosail.internal.ops.Rows;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.Optional;

/**
 * {@link Exponentials} that are scaled to sum to 1 along an axis. Like them it may have a mask, and
 * a row that is all masked gives 0.
 */
public record Softmax(int axis) implements Expandable {
  @Override
  public TensorType infer(List<TensorType> in) {
    return new Exponentials(axis).infer(in);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return Rows.mapAlong(
        axis,
        in,
        (rows, operands) -> {
          float[] terms = Exponentials.terms(rows, operands);
          rows.divide(terms, rows.sums(terms));
          return terms;
        });
  }

  @Override
  public Node expand(List<Node> in, Builder b) {
    Node terms = b.add(new Exponentials(axis), in);
    return b.add(Binary.DIVIDE, terms, total(terms, axis, b));
  }

  /** The largest term is 1, so only a row that is all masked has a lower sum. */
  static Node total(Node terms, int axis, Builder b) {
    return Formulas.binary(
        b, Binary.MAXIMUM, b.add(new Reduce(Reduce.Kind.SUM, List.of(axis)), terms), 1);
  }

  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    return Reordered.all(new Softmax(order.positionOf(axis)), in, order);
  }
}
