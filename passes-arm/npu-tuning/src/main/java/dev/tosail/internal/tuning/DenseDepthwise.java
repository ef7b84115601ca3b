package dev.tosail.internal.tuning;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.tosa.Conv2d;
import dev.tosail.ops.tosa.DepthwiseConv2d;
import dev.tosail.spi.Rule;
import java.util.Collections;
import java.util.Optional;

/**
 * The U85 spends as long on a depthwise convolution of 8 channels as on one of 16. A dense one with
 * its weights on the diagonal takes half of that.
 */
final class DenseDepthwise implements Rule {
  private static final int MOST_CHANNELS = 8;
  private static final int FEWEST_PIXELS = 64;

  private final Engine engine;

  DenseDepthwise(Engine engine) {
    this.engine = engine;
  }

  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    if (engine != Engine.U85
        || !(node.op() instanceof DepthwiseConv2d depthwise)
        || node.type().dtype() != DType.INT32
        || node.input(1).constant().isEmpty()
        || node.shape().dim(3) > MOST_CHANNELS
        || node.shape().size(1, 3) < FEWEST_PIXELS
        || Collections.max(depthwise.window().stride()) > Engine.WIDEST_STRIDE) {
      return Optional.empty();
    }
    Tensor given = node.input(1).constant().orElseThrow();
    long[] weights = given.longs();
    int inputs = given.shape().dim(2);
    int outputs = node.shape().dim(3);
    int taps = depthwise.window().area();
    long[] dense = new long[outputs * taps * inputs];
    for (int i = 0; i < weights.length; i++) {
      int output = i % outputs;
      dense[(output * taps + i / outputs) * inputs + output * inputs / outputs] = weights[i];
    }
    Shape shape = given.shape().replace(3, 4).replace(0, 0, outputs);
    return Optional.of(
        b.add(
            new Conv2d(depthwise.window(), depthwise.inputZeroPoint()),
            node.input(0),
            b.constant(Tensor.ofLongs(TensorType.of(given.type().dtype(), shape), dense)),
            node.input(2)));
  }
}
