package dev.tosail.ir;

import java.util.List;

/**
 * An operator that owns closed graphs, such as the branches of a condition. Rewrites enter them.
 */
public interface Nested extends Operator {
  /** The graphs, which read nothing but their own inputs. */
  List<Graph> bodies();

  /** The same operator around other graphs. */
  Nested withBodies(List<Graph> bodies);
}
