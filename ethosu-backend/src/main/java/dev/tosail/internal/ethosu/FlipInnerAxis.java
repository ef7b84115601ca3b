package dev.tosail.internal.ethosu;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reverse;
import dev.tosail.spi.Rule;
import java.util.Optional;

/** The U55 cannot flip the last axis, but it can once an axis of size 1 follows. */
final class FlipInnerAxis implements Rule {
  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    if (!(node.op() instanceof Reverse reverse) || reverse.axis() < node.shape().rank() - 1) {
      return Optional.empty();
    }
    Shape shape = node.shape();
    Node lines =
        Formulas.reshape(b, node.input(0), shape.size(0, reverse.axis()), shape.dim(-1), 1);
    return Optional.of(Formulas.reshape(b, b.add(new Reverse(1), lines), shape));
  }
}
