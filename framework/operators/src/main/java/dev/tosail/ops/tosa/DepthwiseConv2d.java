package dev.tosail.ops.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.kernels.IntegerConvolution;
import dev.tosail.internal.ops.Operands;
import dev.tosail.internal.ops.Windows;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Convolution;
import dev.tosail.ops.Window;
import java.util.List;

/**
 * Like {@link Conv2d}, for each channel alone: weights {@code [KH, KW, C, M]} give {@code C * M}
 * channels.
 */
public record DepthwiseConv2d(Window window, int inputZeroPoint) implements WindowOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    int channels = in.get(0).shape().dim(3);
    int multiplier = in.get(1).shape().dim(3);
    TensorType result = Accumulation.infer(in, window, inputZeroPoint, channels * multiplier);
    checkArgument(
        in.get(1)
            .shape()
            .equals(Shape.of(window.kernel().get(0), window.kernel().get(1), channels, multiplier)),
        "the weights do not fit");
    return result;
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    if (in.get(0).type().dtype().isFloat()) {
      Shape filters = new Shape(window.kernel()).replace(0, 0, in.get(2).shape().size(), 1);
      Tensor weights = in.get(1).transpose(Permutation.of(2, 3, 0, 1)).reshape(filters);
      return Planes.eval(
          new Convolution(window, in.get(0).shape().dim(3)), in.get(0), weights, in.get(2));
    }
    return Accumulation.withBias(
        infer(Operands.typesOf(in)),
        IntegerConvolution.depthwise(
            Windows.channelsLast(window, in.get(0).shape()),
            in.get(1).shape().dim(3),
            in.get(0).borrowInts(),
            inputZeroPoint,
            in.get(1).borrowBytes()),
        in.get(2));
  }

  @Override
  public DepthwiseConv2d withWindow(Window other) {
    return new DepthwiseConv2d(other, inputZeroPoint);
  }

  @Override
  public String tosaName() {
    return "DEPTHWISE_CONV2D";
  }
}
