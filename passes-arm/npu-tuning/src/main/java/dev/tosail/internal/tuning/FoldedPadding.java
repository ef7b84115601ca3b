package dev.tosail.internal.tuning;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Op;
import dev.tosail.ops.Pad;
import dev.tosail.ops.Window;
import dev.tosail.ops.tosa.Conv2d;
import dev.tosail.ops.tosa.DepthwiseConv2d;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/** A PAD costs four border copies, while a convolution pads with its zero point for nothing. */
final class FoldedPadding {
  private FoldedPadding() {}

  static Optional<Node> fold(Node node, Builder b) {
    if (node.op() instanceof Conv2d conv) {
      return fold(
          node,
          conv.window(),
          conv.inputZeroPoint(),
          window -> new Conv2d(window, conv.inputZeroPoint()),
          b);
    }
    if (node.op() instanceof DepthwiseConv2d conv) {
      return fold(
          node,
          conv.window(),
          conv.inputZeroPoint(),
          window -> new DepthwiseConv2d(window, conv.inputZeroPoint()),
          b);
    }
    return Optional.empty();
  }

  private static Optional<Node> fold(
      Node node, Window window, int zeroPoint, Function<Window, Op> withWindow, Builder b) {
    Node padded = node.input(0);
    // The NPU's larger strides work only without padding.
    if (!(padded.op() instanceof Pad pad)
        || pad.pads(0)
        || pad.pads(3)
        || Collections.max(window.stride()) > Engine.WIDEST_STRIDE
        || padded.input(1).constant().filter(value -> value.longs()[0] == zeroPoint).isEmpty()) {
      return Optional.empty();
    }
    Window wider =
        window.withPadding(
            sum(window.padBefore(), pad.before()), sum(window.padAfter(), pad.after()));
    boolean withinKernel =
        IntStream.range(0, 2)
            .allMatch(
                axis ->
                    Math.max(wider.padBefore().get(axis), wider.padAfter().get(axis))
                        < wider.span(axis));
    return withinKernel
        ? Optional.of(
            b.addLike(
                node.type(),
                withWindow.apply(wider),
                padded.input(0),
                node.input(1),
                node.input(2)))
        : Optional.empty();
  }

  private static List<Integer> sum(List<Integer> spatial, List<Integer> nhwc) {
    return List.of(spatial.get(0) + nhwc.get(1), spatial.get(1) + nhwc.get(2));
  }
}
