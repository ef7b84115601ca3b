package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ir.View;
import dev.tosail.ops.tosa.TosaOp;
import java.util.List;

/** The same elements in another shape. */
public record Reshape(Shape shape) implements Movement, View, TosaOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    checkArgument(
        Operands.only(in).shape().size() == shape.size(),
        "%s has another number of elements",
        shape);
    return Operands.common(in).withShape(shape);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return in.get(0).reshape(shape);
  }

  @Override
  public String tosaName() {
    return "RESHAPE";
  }
}
