package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableSortedSet;
import com.google.common.collect.Lists;
import dev.tosail.internal.ops.Operands;
import dev.tosail.internal.ops.Rows;
import dev.tosail.ir.DType;
import dev.tosail.ir.Op;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.Optional;

/** Reduces some axes to size 1. */
public record Reduce(Kind kind, List<Integer> axes) implements Op {
  /** What is computed. */
  public enum Kind {
    SUM,
    /** For floats only. */
    MEAN,
    MAX,
    MIN
  }

  /** Sorts the axes. */
  public Reduce {
    axes = ImmutableSortedSet.copyOf(axes).asList();
  }

  @Override
  public TensorType infer(List<TensorType> in) {
    TensorType input = Operands.only(in);
    checkArgument(
        input.dtype().isFloat()
            || kind == Kind.MAX
            || kind == Kind.MIN
            || (kind == Kind.SUM && input.dtype() != DType.BOOL),
        "%s is not supported",
        input.dtype());
    Shape shape = input.shape();
    for (int axis : axes) {
      Operands.requireAxis(input, axis);
      checkArgument(shape.dim(axis) > 0, "axis %s is empty", axis);
      shape = shape.with(axis, 1);
    }
    return input.withShape(shape);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    Tensor result = in.get(0);
    for (int axis : Lists.reverse(axes)) {
      TensorType type = result.type().withShape(result.shape().with(axis, 1));
      Rows rows = Rows.along(result.shape(), axis);
      result =
          type.dtype().isFloat()
              ? Tensor.ofFloats(type, reduce(result.borrowFloats(), rows))
              : Tensor.ofLongs(type, reduce(result.longs(), rows, type.dtype()));
    }
    return result;
  }

  private float[] reduce(float[] values, Rows rows) {
    float[] result = new float[rows.count()];
    for (int row = 0; row < result.length; row++) {
      int first = rows.at(row, 0);
      double total = values[first];
      for (int i = 1; i < rows.length(); i++) {
        double value = values[first + i * rows.step()];
        total =
            kind == Kind.MAX
                ? Math.max(total, value)
                : kind == Kind.MIN ? Math.min(total, value) : total + value;
      }
      result[row] = (float) (kind == Kind.MEAN ? total / rows.length() : total);
    }
    return result;
  }

  private long[] reduce(long[] values, Rows rows, DType dtype) {
    Binary step =
        kind == Kind.MAX ? Binary.MAXIMUM : kind == Kind.MIN ? Binary.MINIMUM : Binary.ADD;
    long[] result = new long[rows.count()];
    for (int row = 0; row < result.length; row++) {
      int first = rows.at(row, 0);
      long total = values[first];
      for (int i = 1; i < rows.length(); i++) {
        total = step.onIntegers(total, values[first + i * rows.step()]);
      }
      result[row] = Cast.wrap(total, dtype);
    }
    return result;
  }

  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    return Reordered.all(
        new Reduce(kind, axes.stream().map(order::positionOf).toList()), in, order);
  }
}
