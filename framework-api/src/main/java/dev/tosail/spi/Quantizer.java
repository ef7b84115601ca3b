package dev.tosail.spi;

import dev.tosail.ir.Node;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.Optional;

/**
 * Says how the operands and the result of a float node are quantized. A node that no quantizer
 * claims stays in float.
 */
public interface Quantizer extends Plugin {
  /** The node's annotation, or empty to leave it to other quantizers. */
  Optional<Annotation> annotate(Node node, QuantizationContext context);

  /**
   * Changes the scales that were chosen for weights, or the scale and zero point of an activation.
   * Each quantizer in turn is asked about every tensor whose spec is not {@code Fixed}, often more
   * than once, and from several threads. The axis, the number of scales, and a zero point of 0 that
   * the tensor needs, must stay.
   */
  default Quantization adjust(ObservedRange range, Quantization chosen, PluginContext context) {
    return chosen;
  }

  /**
   * Rounds weights, or leaves that to other quantizers and then to the stock rounding.
   *
   * @param codes the type that the answer must have
   * @param covariances of the inputs of a row of weights, {@code [groups, length, length]}, if
   *     calibration has measured them
   */
  default Optional<Tensor> round(
      Tensor weights, TensorType codes, Optional<Tensor> covariances, PluginContext context) {
    return Optional.empty();
  }
}
