package dev.tosail.ops.tosa;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Elementwise;
import java.util.Arrays;
import java.util.List;

/** Counts the leading zero bits of int32. */
public record Clz() implements CodeOp, Elementwise {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireOneOf(Operands.only(in), DType.INT32);
    return in.get(0).codes();
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return Tensor.ofInts(
        in.get(0).type().codes(),
        Arrays.stream(in.get(0).borrowInts()).map(Integer::numberOfLeadingZeros).toArray());
  }

  @Override
  public String tosaName() {
    return "CLZ";
  }
}
