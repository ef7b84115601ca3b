package dev.tosail.internal.ethosu;

import dev.tosail.ir.Node;
import dev.tosail.ops.tosa.Conv2d;
import dev.tosail.ops.tosa.DepthwiseConv2d;
import java.util.OptionalInt;

/** What dense and depthwise convolutions share. */
final class Convolutions {
  private Convolutions() {}

  /** The code that a node reads as 0, if it is a convolution. */
  static OptionalInt zeroPoint(Node node) {
    if (node.op() instanceof Conv2d dense) {
      return OptionalInt.of(dense.inputZeroPoint());
    }
    return node.op() instanceof DepthwiseConv2d depthwise
        ? OptionalInt.of(depthwise.inputZeroPoint())
        : OptionalInt.empty();
  }
}
