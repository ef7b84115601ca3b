package dev.tosail.testkit;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableMap;
import java.util.Map;

/** How to quantize. What is not set here is as the pipeline's descriptor has it. Immutable. */
public final class QuantizeOptions {
  static final QuantizeOptions UNCHANGED = new QuantizeOptions(Map.of());

  private final Map<String, String> options;

  private QuantizeOptions(Map<String, String> options) {
    this.options = options;
  }

  /** Weights get a scale for each output channel, as they do by default. */
  public QuantizeOptions perChannel() {
    return with("weights", "per-channel");
  }

  /** Weights get one scale. */
  public QuantizeOptions perTensor() {
    return with("weights", "per-tensor");
  }

  /**
   * The model's inputs and outputs get the zero point 0, and so does whatever shares their ranges.
   */
  public QuantizeOptions symmetricIo() {
    return with("symmetric-io", "true");
  }

  /** No scale that is chosen for an activation or for weights is smaller than this. */
  public QuantizeOptions smallestScale(double scale) {
    checkArgument(scale >= 0, "a scale cannot be %s", scale);
    return with("smallest-scale", String.valueOf(scale));
  }

  /**
   * The pass {@code quantize} leaves weights as floats behind quantize nodes, for the passes that
   * follow it. The pass {@code fold-quantization} then rounds them.
   */
  public QuantizeOptions unfoldedWeights() {
    return with("fold-weights", "false");
  }

  private QuantizeOptions with(String name, String value) {
    return new QuantizeOptions(
        ImmutableMap.<String, String>builder().putAll(options).put(name, value).buildKeepingLast());
  }

  Map<String, String> byName() {
    return options;
  }
}
