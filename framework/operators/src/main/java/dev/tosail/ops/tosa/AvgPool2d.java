package dev.tosail.ops.tosa;

import dev.tosail.internal.kernels.IntegerConvolution;
import dev.tosail.internal.ops.Operands;
import dev.tosail.internal.ops.Windows;
import dev.tosail.ir.DType;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.AveragePool;
import dev.tosail.ops.Window;
import java.util.Arrays;
import java.util.List;

/** The rounded mean of each window over NHWC, at the input's scale. Padding never counts. */
public record AvgPool2d(Window window, int inputZeroPoint, int outputZeroPoint)
    implements WindowOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireOneOf(Operands.only(in), DType.INT8, DType.INT16, DType.FLOAT16, DType.FLOAT32);
    Windows.requirePoolPadding(window);
    Rescale.requireZeroPoint(in.get(0).dtype(), inputZeroPoint);
    Rescale.requireZeroPoint(in.get(0).dtype(), outputZeroPoint);
    return TensorType.of(in.get(0).dtype(), Windows.slideExactly(window, in.get(0)));
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    TensorType type = infer(Operands.typesOf(in));
    if (type.dtype().isFloat()) {
      return Planes.eval(new AveragePool(window), in.get(0));
    }
    Shape shape = in.get(0).shape();
    int channels = shape.dim(3);
    long[] sums = sums(in.get(0), inputZeroPoint);
    long[] counts = sums(Tensor.filled(TensorType.of(DType.INT8, shape.with(3, 1)), 1), 0);
    for (int i = 0; i < sums.length; i++) {
      // The specification divides by multiplying with a reciprocal of this very form.
      long count = counts[i / channels];
      int bits = Long.SIZE - Long.numberOfLeadingZeros(count - 1);
      long mean = Rescale.scale(sums[i], (((1L << 30) + 1) << bits) / count, 30 + bits);
      sums[i] = Math.max(type.dtype().min(), Math.min(type.dtype().max(), mean + outputZeroPoint));
    }
    return Tensor.ofLongs(type, sums);
  }

  private long[] sums(Tensor x, int zeroPoint) {
    byte[] ones = new byte[window.area() * x.shape().dim(3)];
    Arrays.fill(ones, (byte) 1);
    return IntegerConvolution.depthwise(
        Windows.channelsLast(window, x.shape()), 1, x.borrowInts(), zeroPoint, ones);
  }

  @Override
  public AvgPool2d withWindow(Window other) {
    return new AvgPool2d(other, inputZeroPoint, outputZeroPoint);
  }

  @Override
  public String tosaName() {
    return "AVG_POOL2D";
  }
}
