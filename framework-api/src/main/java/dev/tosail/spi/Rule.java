package dev.tosail.spi;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import java.util.Optional;

/** A local rewrite. Something must shrink with each firing, or the driver never comes to rest. */
@FunctionalInterface
public interface Rule {
  /**
   * A node with the same value and type, or empty. The node's inputs have been rewritten already.
   */
  Optional<Node> rewrite(Node node, Builder b);
}
