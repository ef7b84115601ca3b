package dev.tosail.spi;

import java.util.List;

/**
 * A class that {@link java.util.ServiceLoader} finds. Annotate it with {@code @AutoService} of its
 * kind. One instance serves all compiles and threads, so it keeps no state.
 */
public interface Plugin {
  /**
   * What descriptors and messages call it: lower-case words with hyphens, unique among all plugins.
   */
  String id();

  /** The options that a descriptor may give it. */
  default List<Option<?>> options() {
    return List.of();
  }

  /** What it refuses on a target, for {@code tosail operators}: sentences without a full stop. */
  default List<String> limits(Target target) {
    return List.of();
  }
}
