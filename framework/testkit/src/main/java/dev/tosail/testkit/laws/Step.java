package dev.tosail.testkit.laws;

import dev.tosail.ir.Node;

/**
 * Adds a few nodes to a generated graph.
 *
 * <pre>{@code
 * Step doubleNegation = d -> d.add(Unary.NEGATE, d.add(Unary.NEGATE, d.operand()));
 * }</pre>
 *
 * <p>A step need not fit every time. It is left out if it throws {@link IllegalArgumentException},
 * as an operator does for the wrong operands, or if a value overflows or is not finite.
 */
@FunctionalInterface
public interface Step {
  /** Builds the nodes and returns the last. All choices must come from the draft. */
  Node build(Draft draft);
}
