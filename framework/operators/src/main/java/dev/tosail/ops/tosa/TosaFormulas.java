package dev.tosail.ops.tosa;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Window;

/** Builds common groups of TOSA nodes. */
public final class TosaFormulas {
  private TosaFormulas() {}

  /**
   * The sum of each window over NHWC codes, less their zero point: a depthwise convolution of ones.
   */
  public static Node windowSums(Builder b, Node x, Window window, int zeroPoint) {
    int channels = x.shape().dim(3);
    DType sum = x.type().dtype() == DType.INT8 ? DType.INT32 : DType.INT48;
    Tensor ones =
        Tensor.filled(
            TensorType.of(DType.INT8, new Shape(window.kernel()).replace(2, 2, channels, 1)), 1);
    return b.add(
        new DepthwiseConv2d(window, zeroPoint),
        x,
        b.constant(ones),
        b.constant(Tensor.filled(TensorType.of(sum, channels), 0)));
  }
}
