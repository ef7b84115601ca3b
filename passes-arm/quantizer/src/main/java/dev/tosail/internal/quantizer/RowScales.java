package dev.tosail.internal.quantizer;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Floats;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Movement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Brings weights that were quantized in PyTorch into the form that a layer needs: symmetric int8
 * with a scale for each output channel. They may have been moved about, as those of a transposed
 * convolution are. A channel keeps its codes unless they differ in scale, or do not fit.
 */
final class RowScales {
  private static final float SCALE_OF_ZEROS = 0x1p-14f;

  /** Weights of 8 bits are at most so many steps from their zero point. */
  private static final int MOST_STEPS = 255;

  private RowScales() {}

  /** Empty if the weights have that form, or if they are floats or have more than 8 bits. */
  static Optional<Tensor> of(Node weights) {
    if (weights.dependsOnInput() || fits(weights)) {
      return Optional.empty();
    }
    return steps(weights).flatMap(steps -> byRows(valueOf(weights), steps));
  }

  static Tensor valueOf(Node fixed) {
    return Graph.of(List.of(), List.of(fixed)).evaluate(List.of()).get(0);
  }

  private static boolean fits(Node weights) {
    if (!GivenScales.isQuantizedConstant(weights)) {
      return false;
    }
    TensorType type = weights.input(0).type();
    Quantization scales = type.quantization().orElseThrow();
    return type.dtype().bits() <= Byte.SIZE
        && scales.zeroPoint() == 0
        && scales.axis().orElse(0) == 0;
  }

  /** Each element's scale, which goes through the same movements. Inserted zeros have 0. */
  private static Optional<float[]> steps(Node weights) {
    Map<Node, Tensor> steps = new HashMap<>();
    for (Node node : Graph.of(List.of(), List.of(weights)).nodes()) {
      if (GivenScales.isQuantizedConstant(node)) {
        Quantization given = node.input(0).type().quantization().orElseThrow();
        Quantization symmetric = new Quantization(given.scales(), 0, given.axis());
        steps.put(
            node, Tensor.filled(node.type().quantized(DType.INT8, symmetric), 1).dequantize());
      } else if (node.op() instanceof Movement) {
        steps.put(node, node.evaluate(node.inputs().stream().map(steps::get).toList()).get(0));
      } else if (node.constant().isPresent()
          && (!node.type().dtype().isFloat() || Formulas.isFilledWith(node, 0))) {
        steps.put(node, node.constant().get());
      } else {
        return Optional.empty();
      }
    }
    return Optional.of(requireNonNull(steps.get(weights)).borrowFloats());
  }

  private static Optional<Tensor> byRows(Tensor weights, float[] steps) {
    float[] values = weights.borrowFloats();
    int run = weights.shape().size(1, weights.shape().rank());
    float ofZeros = Floats.max(steps) > 0 ? Floats.max(steps) : SCALE_OF_ZEROS;
    List<Double> scales = new ArrayList<>();
    for (int start = 0; start < values.length; start += run) {
      float step = 0;
      float largest = 0;
      boolean keeps = true;
      for (int i = start; i < start + run; i++) {
        if (values[i] != 0) {
          int code = Math.round(values[i] / steps[i]);
          if (Math.abs(code) > MOST_STEPS) {
            return Optional.empty();
          }
          keeps &= code == (byte) code && (step == 0 || step == steps[i]);
          step = steps[i];
          largest = Math.max(largest, Math.abs(values[i]));
        }
      }
      scales.add((double) (step == 0 ? ofZeros : keeps ? step : largest / Byte.MAX_VALUE));
    }
    return Optional.of(
        weights.quantize(weights.type().quantized(DType.INT8, Quantization.perChannel(0, scales))));
  }
}
