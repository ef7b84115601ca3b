package dev.tosail.spi;

import dev.tosail.ir.Node;
import java.util.Optional;

/**
 * Keeps nodes off the accelerator. Whatever can be lowered is supported unless a check objects.
 * Each check is asked about the source node, and then about every node that it lowers to.
 */
public interface OperatorSupportCheck extends Plugin {
  /** Why the node cannot run on the target, or empty if this check has nothing against it. */
  Optional<Diagnostic> veto(Node node, PluginContext context);
}
