package dev.tosail.internal.lowering;

import static java.util.Objects.requireNonNull;

import dev.tosail.ir.Node;
import dev.tosail.spi.Diagnostic;

/** Abandons the lowering of one node. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String remedy;

  Refusal(String reason, String remedy) {
    super(reason, null, false, false);
    this.remedy = remedy;
  }

  Diagnostic about(Node node) {
    return Diagnostic.refusal(node, requireNonNull(getMessage()), remedy);
  }
}
