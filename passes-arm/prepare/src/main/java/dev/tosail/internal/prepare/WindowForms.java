package dev.tosail.internal.prepare;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ops.AveragePool;
import dev.tosail.ops.Convolution;
import dev.tosail.ops.Pad;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Window;
import dev.tosail.spi.Rule;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Padding moves into convolutions, where it is free, and a pool over everything becomes a mean. */
final class WindowForms {
  static final List<Rule> RULES = List.of(WindowForms::foldPadding, WindowForms::globalPoolToMean);

  private static final int FIRST_SPATIAL_AXIS = 2;

  private WindowForms() {}

  private static Optional<Node> foldPadding(Node node, Builder b) {
    if (!(node.op() instanceof Convolution conv && node.input(0).op() instanceof Pad pad)
        || pad.pads(0)
        || pad.pads(1)
        || Constants.scalar(node.input(0).input(1)).orElse(Double.NaN) != 0) {
      return Optional.empty();
    }
    Window window =
        conv.window()
            .withPadding(
                sum(conv.window().padBefore(), pad.before()),
                sum(conv.window().padAfter(), pad.after()));
    return Optional.of(
        b.add(
            new Convolution(window, conv.groups()),
            node.input(0).input(0),
            node.input(1),
            node.input(2)));
  }

  private static List<Integer> sum(List<Integer> spatial, List<Integer> allAxes) {
    return IntStream.range(0, spatial.size())
        .mapToObj(axis -> spatial.get(axis) + allAxes.get(FIRST_SPATIAL_AXIS + axis))
        .toList();
  }

  private static Optional<Node> globalPoolToMean(Node node, Builder b) {
    if (!(node.op() instanceof AveragePool pool) || pool.window().isPadded()) {
      return Optional.empty();
    }
    Shape input = node.input(0).shape();
    return input.replace(0, FIRST_SPATIAL_AXIS).dims().equals(pool.window().kernel())
        ? Optional.of(
            b.add(
                new Reduce(
                    Reduce.Kind.MEAN,
                    IntStream.range(FIRST_SPATIAL_AXIS, input.rank()).boxed().toList()),
                node.input(0)))
        : Optional.empty();
  }
}
