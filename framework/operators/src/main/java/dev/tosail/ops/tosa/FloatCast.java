package dev.tosail.ops.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Elementwise;
import java.util.Arrays;
import java.util.List;

/**
 * Converts to or from floats. Unlike PyTorch, it rounds to the nearest integer, ties to even, and
 * saturates.
 */
public record FloatCast(DType to) implements CodeOp, Elementwise {
  @Override
  public TensorType infer(List<TensorType> in) {
    TensorType from = Operands.only(in);
    TensorType result = TensorType.of(to, from.shape());
    checkArgument(from.dtype().isFloat() || to.isFloat(), "expected floats on one side");
    checkArgument(from.dtype() != to, "the operand is %s already", to);
    for (TensorType side : List.of(from, result)) {
      Operands.requireOneOf(
          side, DType.INT8, DType.INT16, DType.INT32, DType.FLOAT16, DType.FLOAT32);
    }
    return result;
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    TensorType type = infer(Operands.typesOf(in));
    float[] values = in.get(0).borrowFloats();
    if (to.isFloat()) {
      return Tensor.ofFloats(type, values);
    }
    int[] rounded = new int[values.length];
    Arrays.setAll(
        rounded, i -> (int) Math.max(to.min(), Math.min(to.max(), (long) Math.rint(values[i]))));
    return Tensor.ofInts(type, rounded);
  }

  @Override
  public String tosaName() {
    return "CAST";
  }
}
