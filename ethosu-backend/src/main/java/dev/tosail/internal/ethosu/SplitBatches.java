package dev.tosail.internal.ethosu;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.tosa.AvgPool2d;
import dev.tosail.spi.Rule;
import java.util.Collections;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Where the U85 cannot divide an average itself, Vela puts the sums in a tensor of their own. It
 * sizes that for one image and writes the whole batch to it, so each image is pooled alone.
 */
final class SplitBatches implements Rule {
  private static final int WIDEST_KERNEL = 8;

  /** Whether a node is an average whose sums Vela divides by further operations. */
  static boolean isDividedApart(Node node) {
    return node.op() instanceof AvgPool2d pool
        && pool.window().isPadded()
        && Collections.max(pool.window().kernel()) > WIDEST_KERNEL;
  }

  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    if (!isDividedApart(node) || node.shape().dim(0) == 1) {
      return Optional.empty();
    }
    return Optional.of(
        Formulas.concat(
            b,
            IntStream.range(0, node.shape().dim(0))
                .mapToObj(image -> b.add(node.op(), Formulas.slice(b, node.input(0), 0, image, 1)))
                .toList(),
            0));
  }
}
