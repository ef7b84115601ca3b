package dev.tosail.internal.core;

import dev.tosail.ir.Graph;
import java.util.List;

/**
 * What some phases made of a graph.
 *
 * @param stretches the runs of passes before, between and after those that change values. There is
 *     always one more than there were such passes, so some may be empty
 */
public record Transformation(List<Stretch> stretches) {
  /** Copies the list. */
  public Transformation {
    stretches = List.copyOf(stretches);
  }

  /** The graph after the last pass. */
  public Graph result() {
    return stretches.get(stretches.size() - 1).after();
  }
}
