package dev.tosail.internal.ethosu;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ops.tosa.GatherRows;
import dev.tosail.spi.Rule;
import java.util.Optional;

/** The U85 counts the rows of a gather in 16 bits, and Vela silently drops the higher ones. */
final class SplitGathers implements Rule {
  static final int MOST_ROWS = 65535;

  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    if (!(node.op() instanceof GatherRows gather) || node.shape().dim(1) <= MOST_ROWS) {
      return Optional.empty();
    }
    return Optional.of(
        Pieces.map(b, node.input(1), 1, MOST_ROWS, 1, rows -> b.add(gather, node.input(0), rows)));
  }
}
