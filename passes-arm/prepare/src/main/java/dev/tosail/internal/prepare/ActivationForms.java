package dev.tosail.internal.prepare;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.MaxPool;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Rule;
import java.util.List;
import java.util.Optional;

/** Each activation becomes one node, next to the layer that can absorb it. */
final class ActivationForms {
  static final List<Rule> RULES =
      List.of(
          ActivationForms::boundToClamp,
          ActivationForms::mergeClamps,
          ActivationForms::clampBeforeMaxPool,
          ActivationForms::recognizeSilu);

  private ActivationForms() {}

  private static Optional<Node> boundToClamp(Node node, Builder b) {
    if (node.op() != Binary.MAXIMUM && node.op() != Binary.MINIMUM) {
      return Optional.empty();
    }
    double bound = Constants.scalar(node.input(1)).orElse(Double.NaN);
    Clamp clamp =
        node.op() == Binary.MAXIMUM
            ? new Clamp(bound, Double.POSITIVE_INFINITY)
            : new Clamp(Double.NEGATIVE_INFINITY, bound);
    return Double.isNaN(bound) ? Optional.empty() : Optional.of(b.add(clamp, node.input(0)));
  }

  private static Optional<Node> mergeClamps(Node node, Builder b) {
    return node.op() instanceof Clamp outer && node.input(0).op() instanceof Clamp inner
        ? Optional.of(
            b.add(new Clamp(outer.at(inner.low()), outer.at(inner.high())), node.input(0).input(0)))
        : Optional.empty();
  }

  /** In front of the pool the clamp costs nothing, and no codes are spent on what it cuts off. */
  private static Optional<Node> clampBeforeMaxPool(Node node, Builder b) {
    if (!(node.op() instanceof Clamp
        && node.input(0).op() instanceof MaxPool
        && b.hasOneUse(node.input(0)))) {
      return Optional.empty();
    }
    Node pool = node.input(0);
    return b.hasOneUse(pool.input(0))
        ? Optional.of(pool.withInputs(List.of(b.add(node.op(), pool.input(0)))))
        : Optional.empty();
  }

  private static Optional<Node> recognizeSilu(Node node, Builder b) {
    for (int gate = 0; node.op() == Binary.MULTIPLY && gate < 2; gate++) {
      if (node.input(gate).op() == Unary.SIGMOID
          && node.input(gate).input(0).equals(node.input(1 - gate))) {
        return Optional.of(b.add(Unary.SILU, node.input(1 - gate)));
      }
    }
    return Optional.empty();
  }
}
