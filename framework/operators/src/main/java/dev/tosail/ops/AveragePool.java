package dev.tosail.ops;

import dev.tosail.internal.kernels.FloatPools;
import dev.tosail.internal.ops.Operands;
import dev.tosail.internal.ops.Windows;
import dev.tosail.ir.Op;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;

/**
 * The mean of each window over {@code [N, C, spatial...]}. Its own padding never counts: padding
 * that does is a {@link Pad} in front.
 */
public record AveragePool(Window window) implements Op {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireFloats(in);
    Windows.requirePoolPadding(window);
    return in.get(0).withShape(Windows.slideChannelsFirst(window, Operands.only(in)));
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return Tensor.ofFloats(
        infer(Operands.typesOf(in)),
        FloatPools.average(
            Windows.channelsFirst(window, in.get(0).shape()), in.get(0).borrowFloats()));
  }
}
