package dev.tosail.ops;

import dev.tosail.internal.ops.Operands;
import dev.tosail.internal.ops.Rows;
import dev.tosail.ir.Op;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.Optional;

/** Exponentials that are scaled to sum to 1 along an axis. */
public record Softmax(int axis) implements Op {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireFloats(in);
    Operands.requireAxis(Operands.only(in), axis);
    return in.get(0);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    float[] values = in.get(0).floats();
    Rows rows = Rows.along(in.get(0).shape(), axis);
    for (int row = 0; row < rows.count() && values.length > 0; row++) {
      int first = rows.at(row, 0);
      int end = first + rows.length() * rows.step();
      float largest = Float.NEGATIVE_INFINITY;
      for (int i = first; i < end; i += rows.step()) {
        largest = Math.max(largest, values[i]);
      }
      double sum = 0;
      for (int i = first; i < end; i += rows.step()) {
        values[i] = (float) Math.exp(values[i] - largest);
        sum += values[i];
      }
      for (int i = first; i < end; i += rows.step()) {
        values[i] = (float) (values[i] / sum);
      }
    }
    return Tensor.ofFloats(in.get(0).type(), values);
  }

  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    return Reordered.all(new Softmax(order.positionOf(axis)), in, order);
  }
}
