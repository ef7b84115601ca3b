package dev.tosail.ops;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.tosa.TosaOp;
import java.util.List;
import java.util.Optional;

/** Flips an axis. */
public record Reverse(int axis) implements Movement, TosaOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireAxis(Operands.only(in), axis);
    return Operands.common(in);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    Shape shape = in.get(0).shape();
    int[] strides = shape.strides();
    int last = (shape.dim(axis) - 1) * strides[axis];
    strides[axis] = -strides[axis];
    return in.get(0).strided(shape, last, strides);
  }

  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    return Reordered.all(new Reverse(order.positionOf(axis)), in, order);
  }

  @Override
  public String tosaName() {
    return "REVERSE";
  }
}
