package dev.tosail.internal.compiler;

import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Normalize;
import dev.tosail.ops.Softmax;
import dev.tosail.ops.WeightedMean;
import java.util.Arrays;
import java.util.List;

/** How far the integer form of a layer may lie from its float operator on the same operands. */
public final class ErrorBounds {
  private ErrorBounds() {}

  /** In steps of the result. The first is the other side of a tie. */
  public static double steps(Node node, List<Tensor> operands) {
    if (node.op() instanceof Softmax softmax) {
      // Each term is rounded to 15 bits.
      return 2 + node.shape().dim(softmax.axis()) / 256.0;
    }
    if (node.types().size() > 1 || !node.type().isQuantized()) {
      return 1;
    }
    if (node.op() instanceof Normalize norm && operands.get(0).type().isQuantized()) {
      return 1 + ofNorm(norm, operands) / node.type().scale();
    }
    if (node.op() instanceof WeightedMean && operands.get(1).type().isQuantized()) {
      // The reciprocal of a sum of n weights keeps 21 - log2(n) bits.
      double relative = 0x1p-13 + operands.get(0).shape().dim(-1) * 0x1p-21;
      return 1 + relative * largest(operands.get(1)) / node.type().scale();
    }
    return 1;
  }

  /**
   * A norm magnifies the rounding of its statistics as it does a row that is only a few steps wide.
   */
  private static double ofNorm(Normalize norm, List<Tensor> operands) {
    TensorType codes = operands.get(0).type();
    Tensor x = operands.get(0).dequantize();
    TensorType channels = operands.get(1).type().values();
    double normalized =
        largest(norm.eval(List.of(x, Tensor.filled(channels, 1), Tensor.filled(channels, 0))));
    double resolution = codes.scale() / (codes.dtype() == DType.INT8 ? 16 : 1);
    double quietest = Arrays.stream(norm.deviations(x)).min().orElse(1);
    return largest(operands.get(1)) * (1 + normalized) * (0x1p-10 + resolution / quietest);
  }

  private static double largest(Tensor tensor) {
    double largest = 0;
    for (float value : tensor.dequantize().borrowFloats()) {
      largest = Math.max(largest, Math.abs(value));
    }
    return largest;
  }
}
