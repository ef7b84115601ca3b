package dev.tosail.ops.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Cast;
import dev.tosail.ops.Elementwise;
import java.util.List;

/** Converts between bool, int8, int16 and int32. Narrowing wraps around. */
public record IntegerCast(DType to) implements CodeOp, Elementwise {
  @Override
  public TensorType infer(List<TensorType> in) {
    TensorType result = TensorType.of(to, Operands.only(in).shape());
    Operands.requireOneOf(in.get(0), DType.BOOL, DType.INT8, DType.INT16, DType.INT32);
    Operands.requireOneOf(result, DType.BOOL, DType.INT8, DType.INT16, DType.INT32);
    checkArgument(in.get(0).dtype() != to, "the operand is %s already", to);
    return result;
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return new Cast(to).eval(in);
  }

  @Override
  public String tosaName() {
    return "CAST";
  }
}
