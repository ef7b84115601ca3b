package dev.tosail.testkit.laws;

import java.util.List;
import java.util.Map;

/** The settings that all laws share. Each has a default. */
public interface Laws {
  /** The graphs on which the laws are tried. */
  Graphs graphs();

  /** Graphs to try before the generated ones, such as a failure for {@link Specimen#parse}. */
  default List<Specimen> regressions() {
    return List.of();
  }

  /** The name of the target. Its back end must be on the class path. */
  default String target() {
    return "tosa-1.0+int";
  }

  /** The plugin's options, spelled as in a descriptor. */
  default Map<String, String> options() {
    return Map.of();
  }

  /**
   * How many graphs each law is tried on: 100, or the system property {@code tosail.laws.tries}.
   */
  default int tries() {
    return Integer.getInteger("tosail.laws.tries", 100);
  }

  /** What decides the graphs: 0, or the system property {@code tosail.laws.seed}. */
  default long seed() {
    return Long.getLong("tosail.laws.seed", 0);
  }
}
