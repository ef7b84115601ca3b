package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.kernels.FloatConvolution;
import dev.tosail.internal.kernels.Window2d;
import dev.tosail.internal.kernels.WinogradConvolution;
import dev.tosail.internal.ops.Operands;
import dev.tosail.internal.ops.Windows;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Convolves {@code [N, C, spatial...]} with weights {@code [O, C / groups, kernel...]}, and adds a
 * bias {@code [O]}. Padding is 0.
 */
public record Convolution(Window window, int groups) implements Weighted {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireCount(in, 3);
    Operands.requireFloats(in);
    Shape result = Windows.slideChannelsFirst(window, in.get(0));
    int outputs = in.get(1).shape().dim(0);
    checkArgument(
        groups > 0 && outputs % groups == 0 && result.dim(1) % groups == 0,
        "%s groups do not divide the channels",
        groups);
    checkArgument(
        in.get(1)
            .shape()
            .equals(new Shape(window.kernel()).replace(0, 0, outputs, result.dim(1) / groups)),
        "the weights do not fit");
    checkArgument(in.get(2).shape().equals(Shape.of(outputs)), "the bias does not fit");
    return in.get(0).withShape(result.with(1, outputs));
  }

  @Override
  public int channelAxis(int rank) {
    return 1;
  }

  @Override
  public UnaryOperator<Tensor> bind(TensorType input, Tensor weights, Tensor bias) {
    return bind(input, weights, bias, Clamp.NONE);
  }

  /** Likewise, followed by a clamp, which then costs no pass over memory. */
  public UnaryOperator<Tensor> bind(TensorType input, Tensor weights, Tensor bias, Clamp clamp) {
    TensorType result = infer(List.of(input, weights.type(), bias.type()));
    Window2d slide = Windows.channelsFirst(window, input.shape());
    if (groups > 1 || !WinogradConvolution.suits(slide, result.shape().dim(1))) {
      return bindDirectly(input, weights, bias, clamp);
    }
    WinogradConvolution kernel =
        new WinogradConvolution(slide, weights.borrowFloats(), bias.borrowFloats());
    // Wild inputs are rare, so no second packing of the weights is kept for them.
    return x ->
        WinogradConvolution.takes(x.borrowFloats())
            ? Tensor.ofFloats(
                result, kernel.run(x.borrowFloats(), (float) clamp.low(), (float) clamp.high()))
            : bindDirectly(input, weights, bias, clamp).apply(x);
  }

  /** A single run would not repay transforming the weights. */
  @Override
  public Tensor eval(List<Tensor> in) {
    return bindDirectly(in.get(0).type(), in.get(1), in.get(2), Clamp.NONE).apply(in.get(0));
  }

  private UnaryOperator<Tensor> bindDirectly(
      TensorType input, Tensor weights, Tensor bias, Clamp clamp) {
    TensorType result = infer(List.of(input, weights.type(), bias.type()));
    FloatConvolution kernel =
        FloatConvolution.prepare(
            Windows.channelsFirst(window, input.shape()),
            result.shape().dim(1),
            groups,
            weights.borrowFloats(),
            bias.borrowFloats());
    return x ->
        Tensor.ofFloats(
            result, kernel.run(x.borrowFloats(), (float) clamp.low(), (float) clamp.high()));
  }
}
