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
import java.util.Optional;

/**
 * Convolves NHWC codes with weights {@code [O, KH, KW, C]}, whose zero point is 0, and adds a bias
 * {@code [O]}. Int8 sums in int32, int16 in int48, and floats of either width in float32.
 */
public record Conv2d(Window window, int inputZeroPoint) implements WindowOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    int outputs = in.get(1).shape().dim(0);
    TensorType result = Accumulation.infer(in, window, inputZeroPoint, outputs);
    checkArgument(
        in.get(1)
            .shape()
            .equals(
                Shape.of(
                    outputs,
                    window.kernel().get(0),
                    window.kernel().get(1),
                    in.get(0).shape().dim(3))),
        "the weights do not fit");
    return result;
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    TensorType type = infer(Operands.typesOf(in));
    if (type.dtype().isFloat()) {
      Tensor weights = in.get(1).transpose(Permutation.moving(4, 3, 1));
      return Planes.eval(new Convolution(window, 1), in.get(0), weights, in.get(2));
    }
    return Accumulation.withBias(
        type,
        IntegerConvolution.dense(
            Windows.channelsLast(window, in.get(0).shape()),
            type.shape().dim(3),
            in.get(0).borrowInts(),
            inputZeroPoint,
            in.get(1).borrowBytes()),
        in.get(2));
  }

  /** A kernel of one pixel takes the pixels in any order. */
  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    return window.equals(Window.of(1, 1)) && order.positionOf(3) == 3
        ? Optional.of(
            new Reordered(this, List.of(Optional.of(order), Optional.empty(), Optional.empty())))
        : Optional.empty();
  }

  @Override
  public Conv2d withWindow(Window other) {
    return new Conv2d(other, inputZeroPoint);
  }

  @Override
  public String tosaName() {
    return "CONV2D";
  }
}
