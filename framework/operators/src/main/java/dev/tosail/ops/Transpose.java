package dev.tosail.ops;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.tosa.TosaOp;
import java.util.List;

/** The same elements in another axis order. */
public record Transpose(Permutation order) implements Movement, TosaOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    return Operands.common(in).withShape(order.apply(Operands.only(in).shape()));
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return in.get(0).transpose(order);
  }

  @Override
  public String tosaName() {
    return "TRANSPOSE";
  }
}
