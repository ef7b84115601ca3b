package dev.tosail.ops;

import dev.tosail.internal.ops.RowWrites;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;

/**
 * Replaces rows of a table {@code [N, K, C]}, at int32 indices {@code [W]}, by rows {@code [N, W,
 * C]}. Of two rows with one index, the later stays.
 *
 * @param distinct whether no index is meant to come twice, so that the accelerator need not look
 */
public record Put(boolean distinct) implements Movement {
  @Override
  public TensorType infer(List<TensorType> in) {
    return RowWrites.infer(in, Shape.of(in.get(2).shape().dim(1)));
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return RowWrites.replace(in);
  }
}
