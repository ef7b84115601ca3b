package dev.tosail.ops.tosa;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Elementwise;
import java.util.List;

/** A copy. */
public record Identity() implements CodeOp, Elementwise {
  @Override
  public TensorType infer(List<TensorType> in) {
    return Operands.only(in);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return in.get(0);
  }

  @Override
  public String tosaName() {
    return "IDENTITY";
  }
}
