package dev.tosail.spi;

import java.util.Optional;

/** The user's settings for the node that a quantizer is asked about. */
public interface QuantizationContext extends PluginContext {
  /** How activations are quantized here. */
  QuantizationSpec.Observed activation();

  /** How weights are quantized here, given the axis of their output channels. */
  QuantizationSpec.Weights weights(int channelAxis);

  /** What the quantizers after this one in the descriptor answer, for it to change or pass on. */
  default Optional<Annotation> stock() {
    return Optional.empty();
  }
}
