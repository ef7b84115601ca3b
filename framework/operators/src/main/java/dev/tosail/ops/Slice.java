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
import java.util.stream.IntStream;

/** The box of a shape that begins at an index. */
public record Slice(List<Integer> start, Shape shape) implements Movement, TosaOp {
  /** Copies the list. */
  public Slice {
    start = List.copyOf(start);
  }

  @Override
  public TensorType infer(List<TensorType> in) {
    Shape whole = Operands.only(in).shape();
    checkArgument(start.size() == whole.rank() && shape.rank() == whole.rank(), "the ranks differ");
    for (int axis = 0; axis < whole.rank(); axis++) {
      checkArgument(
          start.get(axis) >= 0 && shape.dim(axis) <= whole.dim(axis) - start.get(axis),
          "axis %s is exceeded",
          axis);
    }
    return Operands.common(in).withShape(shape);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    int[] strides = in.get(0).shape().strides();
    return in.get(0)
        .strided(
            shape,
            IntStream.range(0, strides.length).map(axis -> start.get(axis) * strides[axis]).sum(),
            strides);
  }

  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    return Reordered.all(new Slice(order.apply(start), order.apply(shape)), in, order);
  }

  @Override
  public String tosaName() {
    return "SLICE";
  }
}
