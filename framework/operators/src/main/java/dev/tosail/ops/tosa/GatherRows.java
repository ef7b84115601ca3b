package dev.tosail.ops.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Gather;
import java.util.List;

/**
 * Looks up rows of a table {@code [1, K, C]} by int32 indices {@code [1, W]}, giving {@code [1, W,
 * C]}.
 */
public record GatherRows() implements CodeOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireCount(in, 2);
    Operands.requireOneOf(in.get(1), DType.INT32);
    Shape table = in.get(0).shape();
    Shape indices = in.get(1).shape();
    checkArgument(
        table.rank() == 3 && indices.rank() == 2 && table.dim(0) == 1 && indices.dim(0) == 1,
        "expected [1, K, C] and [1, W]");
    return Operands.common(in.subList(0, 1)).withShape(table.with(1, indices.dim(1)));
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return new Gather()
        .eval(List.of(in.get(0).reshape(in.get(0).shape().replace(0, 1)), in.get(1)));
  }

  @Override
  public String tosaName() {
    return "GATHER";
  }
}
