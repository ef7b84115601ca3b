package dev.tosail.ops.tosa;

import dev.tosail.ir.Op;

/**
 * An operator that TOSA has. Whether a target allows its element kinds is for the support checks to
 * say.
 */
public interface TosaOp extends Op {
  /** The name in the specification, such as {@code CONV2D}. */
  String tosaName();
}
