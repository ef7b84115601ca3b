package dev.tosail.ops.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Elementwise;
import java.util.List;

/** Limits floats to a range, either end of which may be infinite. NaN propagates. */
public record FloatClamp(double low, double high) implements CodeOp, Elementwise {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireFloats(in);
    checkArgument(low <= high, "%s to %s is no range", low, high);
    return Operands.only(in);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return new Clamp(low, high).eval(in);
  }

  @Override
  public String tosaName() {
    return "CLAMP";
  }
}
