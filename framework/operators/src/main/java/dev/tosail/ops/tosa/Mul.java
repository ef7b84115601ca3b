package dev.tosail.ops.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Elementwise;
import java.util.List;

/**
 * Multiplies two operands of one element kind and rank into int32. Int32 products may be shifted
 * right, with rounding.
 */
public record Mul(int shift) implements CodeOp, Elementwise {
  @Override
  public TensorType infer(List<TensorType> in) {
    TensorType common = Operands.broadcast(in);
    Operands.requireOneOf(common, DType.INT8, DType.INT16, DType.INT32);
    checkArgument(
        shift == 0 || (common.dtype() == DType.INT32 && shift > 0 && shift < 64),
        "cannot shift by %s",
        shift);
    return TensorType.of(DType.INT32, common.shape());
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return Operands.zipExactly(
        in,
        infer(Operands.typesOf(in)),
        (x, y) -> shift == 0 ? (int) (x * y) : Rescale.scale(x, y, shift));
  }

  @Override
  public String tosaName() {
    return "MUL";
  }
}
