package dev.tosail.internal.quantizer.observe;

import dev.tosail.ir.Graph;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.OutputError;
import dev.tosail.ops.OutputParts;
import java.util.Arrays;
import java.util.List;

/** Measures simulated outputs against those of the float graph. */
public final class OutputLosses {
  /** An infinite loss would hide whether a choice makes it smaller. */
  public static final double MOST = 1000;

  private final Graph graph;
  private final List<OutputParts> parts;

  public OutputLosses(Graph graph) {
    this.graph = graph;
    this.parts = graph.outputs().stream().map(port -> new OutputParts(port.node())).toList();
  }

  /**
   * The share of noise in the worst part of any output. For indices it is the square of the share
   * that differ, so that one in ten counts like 20 dB.
   */
  public double worst(List<List<Tensor>> expected, List<List<Tensor>> actual) {
    double[] losses = new double[parts.size()];
    for (int output = 0; output < losses.length; output++) {
      OutputError error = new OutputError(parts.get(output));
      for (int sample = 0; sample < actual.size(); sample++) {
        error.add(expected.get(sample).get(output), actual.get(sample).get(output));
      }
      losses[output] =
          graph.outputs().get(output).node().type().dtype().isFloat()
              ? Math.min(error.noise(), MOST)
              : Math.pow(1 - error.whole().agreement(), 2);
    }
    return Arrays.stream(losses).max().orElse(0);
  }
}
