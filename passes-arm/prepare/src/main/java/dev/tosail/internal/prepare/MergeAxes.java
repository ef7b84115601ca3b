package dev.tosail.internal.prepare;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ops.AxisRuns;
import dev.tosail.spi.Rule;
import java.util.Optional;

/**
 * Brings an operator with more axes than TOSA has within them, by merging those that it treats
 * alike.
 */
final class MergeAxes implements Rule {
  private static final int HIGHEST_RANK = 6;

  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    return node.types().size() > 1 || node.shape().rank() <= HIGHEST_RANK
        ? Optional.empty()
        : AxisRuns.fewest(node)
            .filter(runs -> runs.starts().size() <= HIGHEST_RANK)
            .map(runs -> runs.compute(node, b));
  }
}
