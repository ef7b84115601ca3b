package dev.tosail.spi;

/** The user's settings for the node that a quantizer is asked about. */
public interface QuantizationContext extends PluginContext {
  /** How activations are quantized here. */
  QuantizationSpec.Observed activation();

  /** How weights are quantized here, given the axis of their output channels. */
  QuantizationSpec.Weights weights(int channelAxis);
}
