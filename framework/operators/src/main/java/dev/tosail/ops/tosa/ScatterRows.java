package dev.tosail.ops.tosa;

import dev.tosail.internal.ops.RowWrites;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;

/**
 * Replaces rows of a table {@code [N, K, C]}, at distinct int32 indices {@code [N, W]}, by rows
 * {@code [N, W, C]}.
 */
public record ScatterRows() implements CodeOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    return RowWrites.infer(in, in.get(2).shape().replace(2, 3));
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return RowWrites.replace(in);
  }

  @Override
  public String tosaName() {
    return "SCATTER";
  }
}
