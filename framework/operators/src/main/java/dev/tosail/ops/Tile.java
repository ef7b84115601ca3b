package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Ints;
import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.tosa.TosaOp;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Repeats a tensor a number of times along each axis. */
public record Tile(List<Integer> multiples) implements Movement, TosaOp {
  /** Copies the list. */
  public Tile {
    multiples = List.copyOf(multiples);
  }

  @Override
  public TensorType infer(List<TensorType> in) {
    Shape shape = Operands.only(in).shape();
    checkArgument(multiples.size() == shape.rank(), "the ranks differ");
    return Operands.common(in)
        .withShape(
            Shape.of(
                IntStream.range(0, shape.rank())
                    .map(axis -> Ints.checkedCast((long) shape.dim(axis) * multiples.get(axis)))
                    .toArray()));
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    Shape shape = in.get(0).shape();
    int[] own = shape.strides();
    // Each axis becomes two: the repeats, which stay in place, and the original.
    int[] dims = new int[2 * own.length];
    int[] strides = new int[dims.length];
    for (int axis = 0; axis < own.length; axis++) {
      dims[2 * axis] = multiples.get(axis);
      dims[2 * axis + 1] = shape.dim(axis);
      strides[2 * axis + 1] = own[axis];
    }
    return in.get(0)
        .strided(Shape.of(dims), 0, strides)
        .reshape(infer(Operands.typesOf(in)).shape());
  }

  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    return Reordered.all(new Tile(order.apply(multiples)), in, order);
  }

  @Override
  public String tosaName() {
    return "TILE";
  }
}
