package dev.tosail.internal.ops;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.tosail.ir.DType;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongBinaryOperator;

/** Checks and loops that many operators share. */
public final class Operands {
  private Operands() {}

  public static void requireCount(List<TensorType> in, int count) {
    checkArgument(in.size() == count, "expected %s operands", count);
  }

  public static TensorType only(List<TensorType> in) {
    requireCount(in, 1);
    return in.get(0);
  }

  public static void requireFloats(List<TensorType> in) {
    checkArgument(Iterables.all(in, type -> type.dtype().isFloat()), "expected floats");
  }

  public static void requireAxis(TensorType type, int axis) {
    checkArgument(axis >= 0 && axis < type.shape().rank(), "there is no axis %s", axis);
  }

  public static void requireOneOf(TensorType type, DType... allowed) {
    checkArgument(List.of(allowed).contains(type.dtype()), "expected one of %s", List.of(allowed));
  }

  public static List<TensorType> typesOf(List<Tensor> tensors) {
    return List.copyOf(Lists.transform(tensors, Tensor::type));
  }

  /** The type that operands whose codes are mixed in one result have in common. */
  public static TensorType common(List<TensorType> in) {
    TensorType common = in.stream().filter(TensorType::isQuantized).findFirst().orElse(in.get(0));
    checkArgument(
        common.quantization().map(q -> q.axis().isEmpty()).orElse(true),
        "codes that are scaled per channel cannot be moved");
    for (TensorType type : in) {
      checkArgument(
          type.dtype() == common.dtype()
              && (!type.isQuantized() || type.quantization().equals(common.quantization())),
          "the operands are not held alike");
    }
    return common;
  }

  /** The unquantized type of an elementwise result of two operands with equal ranks. */
  public static TensorType broadcast(List<TensorType> in) {
    requireCount(in, 2);
    checkArgument(in.get(0).dtype() == in.get(1).dtype(), "the element kinds differ");
    Shape left = in.get(0).shape();
    Shape right = in.get(1).shape();
    checkArgument(left.rank() == right.rank(), "the ranks differ");
    int[] dims = new int[left.rank()];
    for (int axis = 0; axis < dims.length; axis++) {
      dims[axis] = left.dim(axis) == 1 ? right.dim(axis) : left.dim(axis);
      checkArgument(
          right.dim(axis) == 1 || right.dim(axis) == dims[axis],
          "axis %s does not broadcast",
          axis);
    }
    return TensorType.of(in.get(0).dtype(), dims);
  }

  /** Repeats a tensor along its axes of size 1. */
  public static Tensor expand(Tensor tensor, Shape shape) {
    if (tensor.shape().equals(shape)) {
      return tensor;
    }
    int[] strides = tensor.shape().strides();
    Arrays.setAll(strides, axis -> tensor.shape().dim(axis) == 1 ? 0 : strides[axis]);
    return tensor.strided(shape, 0, strides);
  }

  /**
   * Like {@link #zip}, for operands of at most 32 bits and an int32 result, which must be {@link
   * #exact}.
   */
  public static Tensor zipExactly(List<Tensor> in, TensorType type, LongBinaryOperator function) {
    int[] left = expand(in.get(0), type.shape()).borrowInts();
    int[] right = expand(in.get(1), type.shape()).borrowInts();
    int[] result = new int[left.length];
    for (int i = 0; i < result.length; i++) {
      long value = function.applyAsLong(left[i], right[i]);
      result[i] = (int) value;
      if (value != (int) value) {
        throw overflow(value, type);
      }
    }
    return Tensor.ofInts(type, result);
  }

  private static ArithmeticException overflow(long value, TensorType type) {
    return new ArithmeticException(value + " overflows " + type.dtype());
  }

  /** Combines two integer operands element by element. */
  public static long[] zip(List<Tensor> in, Shape shape, LongBinaryOperator function) {
    long[] left = expand(in.get(0), shape).longs();
    long[] right = expand(in.get(1), shape).longs();
    Arrays.setAll(left, i -> function.applyAsLong(left[i], right[i]));
    return left;
  }

  /**
   * A tensor of integers that must not have overflowed, since TOSA leaves the result of that open.
   */
  public static Tensor exact(TensorType type, long[] values) {
    long min = type.dtype().min();
    long max = type.dtype().max();
    for (long value : values) {
      if (value < min || value > max) {
        throw overflow(value, type);
      }
    }
    return Tensor.ofLongs(type, values);
  }
}
