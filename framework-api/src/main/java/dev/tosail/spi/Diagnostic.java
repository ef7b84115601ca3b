package dev.tosail.spi;

import dev.tosail.ir.Node;
import dev.tosail.ir.Origin;

/**
 * Something to tell the user about a layer.
 *
 * @param severity how much it matters
 * @param origin the layer
 * @param reason what is the matter, without a full stop
 * @param remedy what to do about it, as a sentence without a full stop, or empty
 */
public record Diagnostic(Severity severity, Origin origin, String reason, String remedy) {
  /** How much a diagnostic matters. */
  public enum Severity {
    /** Worth knowing. */
    NOTE,
    /** The program may be worse than the user expects. */
    WARNING,
    /** The node cannot run on the accelerator, or breaks a property. */
    REFUSAL
  }

  /** Says why a node cannot be taken. */
  public static Diagnostic refusal(Node node, String reason, String remedy) {
    return new Diagnostic(Severity.REFUSAL, node.origin(), reason, remedy);
  }

  /** Warns about a node. */
  public static Diagnostic warning(Node node, String reason, String remedy) {
    return new Diagnostic(Severity.WARNING, node.origin(), reason, remedy);
  }

  @Override
  public String toString() {
    return (origin.equals(Origin.UNKNOWN) ? "" : origin + ": ")
        + reason
        + "."
        + (remedy.isEmpty() ? "" : " " + remedy + ".");
  }
}
