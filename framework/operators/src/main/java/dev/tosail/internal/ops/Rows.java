package dev.tosail.internal.ops;

import dev.tosail.internal.kernels.FloatRows;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;

/**
 * A tensor seen as rows along one axis: {@code count} rows of {@code length} elements that lie
 * {@code step} apart.
 */
public record Rows(int count, int length, int step) {
  public static Rows along(Shape shape, int axis) {
    return new Rows(
        shape.with(axis, 1).size(), shape.dim(axis), shape.size(axis + 1, shape.rank()));
  }

  /**
   * Where an element of a row lies. Rows are numbered like the elements of a reduction's result.
   */
  public int at(int row, int element) {
    return (row / step * length + element) * step + row % step;
  }

  /**
   * Maps the rows along an axis to rows of floats, by a function that has them on the last axis.
   */
  public static Tensor mapAlong(
      int axis, List<Tensor> in, BiFunction<FloatRows, List<Tensor>, float[]> function) {
    int rank = in.get(0).shape().rank();
    Permutation order = Permutation.moving(rank, axis, rank - 1);
    List<Tensor> operands = in.stream().map(operand -> operand.transpose(order)).toList();
    Rows rows = along(in.get(0).shape(), axis);
    return Tensor.ofFloats(
            operands.get(0).type(),
            function.apply(new FloatRows(rows.count, rows.length), operands))
        .transpose(order.inverse());
  }

  /** For each row, the index of its first element that no other beats. */
  public int[] best(Comparison beats) {
    int[] best = new int[count];
    Arrays.setAll(best, row -> best(at(row, 0), beats));
    return best;
  }

  private int best(int start, Comparison beats) {
    int best = 0;
    for (int i = 1; i < length; i++) {
      if (beats.test(start + i * step, start + best * step)) {
        best = i;
      }
    }
    return best;
  }

  /** Compares the elements at two positions. */
  public interface Comparison {
    boolean test(int challenger, int holder);
  }
}
