package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.kernels.FloatArrays;
import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;

/**
 * Arithmetic on two operands of one element kind and rank. Axes of size 1 broadcast. Integers wrap
 * around.
 */
public enum Binary implements Elementwise {
  ADD,
  SUBTRACT,
  MULTIPLY,
  /** Integers are truncated towards 0. */
  DIVIDE,
  MAXIMUM,
  MINIMUM;

  @Override
  public TensorType infer(List<TensorType> in) {
    TensorType type = Operands.broadcast(in);
    checkArgument(type.dtype() != DType.BOOL, "%s is not supported", type.dtype());
    return type;
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    TensorType type = infer(Operands.typesOf(in));
    if (!type.dtype().isFloat()) {
      return Tensor.ofLongs(
          type,
          Operands.zip(in, type.shape(), (x, y) -> Cast.wrap(onIntegers(x, y), type.dtype())));
    }
    float[] left = Operands.expand(in.get(0), type.shape()).borrowFloats();
    if (this == MULTIPLY && isFactorOfRows(in.get(1).shape(), type.shape())) {
      return Tensor.ofFloats(type, FloatArrays.scaleRows(left, in.get(1).borrowFloats()));
    }
    float[] right = Operands.expand(in.get(1), type.shape()).borrowFloats();
    if (this == ADD || this == MULTIPLY) {
      return Tensor.ofFloats(
          type, this == ADD ? FloatArrays.add(left, right) : FloatArrays.multiply(left, right));
    }
    float[] result = new float[left.length];
    for (int i = 0; i < result.length; i++) {
      result[i] = onFloats(left[i], right[i]);
    }
    return Tensor.ofFloats(type, result);
  }

  /** Whether an operand is broadcast, and only along the last axes. */
  private static boolean isFactorOfRows(Shape operand, Shape result) {
    int same = 0;
    while (same < result.rank() && operand.dim(same) == result.dim(same)) {
      same++;
    }
    return same < result.rank() && operand.size(same, result.rank()) == 1;
  }

  float onFloats(float x, float y) {
    return switch (this) {
      case ADD -> x + y;
      case SUBTRACT -> x - y;
      case MULTIPLY -> x * y;
      case DIVIDE -> x / y;
      case MAXIMUM -> Math.max(x, y);
      case MINIMUM -> Math.min(x, y);
    };
  }

  long onIntegers(long x, long y) {
    return switch (this) {
      case ADD -> x + y;
      case SUBTRACT -> x - y;
      case MULTIPLY -> x * y;
      case DIVIDE -> x / y;
      case MAXIMUM -> Math.max(x, y);
      case MINIMUM -> Math.min(x, y);
    };
  }
}
