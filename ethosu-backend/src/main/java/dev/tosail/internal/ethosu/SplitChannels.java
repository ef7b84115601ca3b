package dev.tosail.internal.ethosu;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.tosa.Conv2d;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.spi.Rule;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Cuts an int8 convolution over more input channels than one operation covers, such as a linear
 * layer behind a large flatten. The parts' sums are added in int32, so the codes stay the same.
 */
final class SplitChannels implements Rule {
  private static final int CHANNELS = 3;

  static boolean isTooDeep(Node node) {
    return node.op() instanceof Conv2d && node.input(0).shape().dim(CHANNELS) > Limit.LONGEST_AXIS;
  }

  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    if (!isTooDeep(node)
        || node.type().dtype() != DType.INT32
        || node.input(1).constant().isEmpty()) {
      return Optional.empty();
    }
    Tensor all = node.input(1).constant().orElseThrow();
    int depth = all.shape().dim(CHANNELS);
    List<Node> parts = new ArrayList<>();
    for (int start = 0; start < depth; start += Limit.LONGEST_AXIS) {
      int count = Math.min(Limit.LONGEST_AXIS, depth - start);
      Node x = Formulas.slice(b, node.input(0), CHANNELS, start, count);
      Tensor weights = all.strided(all.shape().with(CHANNELS, count), start, all.shape().strides());
      Node bias = start == 0 ? node.input(2) : b.constant(Tensor.filled(node.input(2).type(), 0));
      parts.add(b.add(node.op(), x, b.constant(weights), bias));
    }
    return parts.stream().reduce((x, y) -> b.add(IntegerBinary.ADD, x, y));
  }
}
