package dev.tosail.internal.ops;

import dev.tosail.internal.kernels.FloatConvolution;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Convolution;
import dev.tosail.ops.Weighted;
import java.util.List;
import java.util.function.UnaryOperator;

/** A convolution whose results are clamped while they are in the cache. No pass sees one. */
public record ClampedConvolution(Convolution convolution, Clamp clamp) implements Weighted {
  @Override
  public String mnemonic() {
    return convolution.mnemonic();
  }

  @Override
  public TensorType infer(List<TensorType> in) {
    return convolution.infer(in);
  }

  @Override
  public int channelAxis(int rank) {
    return convolution.channelAxis(rank);
  }

  @Override
  public UnaryOperator<Tensor> bind(TensorType input, Tensor weights, Tensor bias) {
    TensorType result = infer(List.of(input, weights.type(), bias.type()));
    FloatConvolution kernel =
        FloatConvolution.prepare(
            Windows.channelsFirst(convolution.window(), input.shape()),
            result.shape().dim(1),
            convolution.groups(),
            weights.borrowFloats(),
            bias.borrowFloats());
    return x ->
        Tensor.ofFloats(
            result, kernel.run(x.borrowFloats(), (float) clamp.low(), (float) clamp.high()));
  }
}
