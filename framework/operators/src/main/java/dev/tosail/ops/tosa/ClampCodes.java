package dev.tosail.ops.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Elementwise;
import java.util.List;

/** Limits codes to a range. */
public record ClampCodes(int low, int high) implements CodeOp, Elementwise {
  @Override
  public TensorType infer(List<TensorType> in) {
    TensorType input = Operands.only(in);
    Operands.requireOneOf(input, DType.INT8, DType.INT16);
    checkArgument(
        input.dtype().min() <= low && low <= high && high <= input.dtype().max(),
        "%s to %s is no range of codes",
        low,
        high);
    return Operands.common(in);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    int[] codes = in.get(0).borrowInts();
    int[] result = new int[codes.length];
    for (int i = 0; i < result.length; i++) {
      result[i] = Math.max(low, Math.min(high, codes[i]));
    }
    return Tensor.ofInts(in.get(0).type(), result);
  }

  @Override
  public String tosaName() {
    return "CLAMP";
  }
}
