package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.tosa.TosaOp;
import java.util.List;
import java.util.Optional;

/** Joins tensors along an axis. */
public record Concat(int axis) implements Movement, TosaOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireAxis(in.get(0), axis);
    Shape across = in.get(0).shape().with(axis, 1);
    int length = 0;
    for (TensorType part : in) {
      checkArgument(
          part.shape().rank() == across.rank() && part.shape().with(axis, 1).equals(across),
          "the other axes differ");
      length += part.shape().dim(axis);
    }
    return Operands.common(in).withShape(across.with(axis, length));
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return Tensor.concat(in, axis);
  }

  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    return Reordered.all(new Concat(order.positionOf(axis)), in, order);
  }

  @Override
  public String tosaName() {
    return "CONCAT";
  }
}
