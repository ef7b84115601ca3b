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

/** Surrounds the first operand with the second, which has the shape {@code [1]}. */
public record Pad(List<Integer> before, List<Integer> after) implements Movement, TosaOp {
  /** Copies the lists. */
  public Pad {
    before = List.copyOf(before);
    after = List.copyOf(after);
  }

  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireCount(in, 2);
    Shape shape = in.get(0).shape();
    checkArgument(
        before.size() == shape.rank() && after.size() == shape.rank(), "the ranks differ");
    checkArgument(in.get(1).shape().equals(Shape.of(1)), "the value must have the shape [1]");
    for (int axis = 0; axis < shape.rank(); axis++) {
      checkArgument(before.get(axis) >= 0 && after.get(axis) >= 0, "padding cannot be negative");
      shape = shape.with(axis, before.get(axis) + shape.dim(axis) + after.get(axis));
    }
    return Operands.common(in).withShape(shape);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    Tensor result = in.get(0);
    int[] repeated = new int[before.size()];
    for (int axis = 0; axis < repeated.length; axis++) {
      if (pads(axis)) {
        Shape shape = result.shape();
        result =
            Tensor.concat(
                List.of(
                    in.get(1).strided(shape.with(axis, before.get(axis)), 0, repeated),
                    result,
                    in.get(1).strided(shape.with(axis, after.get(axis)), 0, repeated)),
                axis);
      }
    }
    return result;
  }

  /** Whether anything is added on an axis. */
  public boolean pads(int axis) {
    return before.get(axis) + after.get(axis) > 0;
  }

  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    return Optional.of(
        new Reordered(
            new Pad(order.apply(before), order.apply(after)),
            List.of(Optional.of(order), Optional.empty())));
  }

  @Override
  public String tosaName() {
    return "PAD";
  }
}
