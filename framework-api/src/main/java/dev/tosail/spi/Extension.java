package dev.tosail.spi;

import java.util.function.BiFunction;

/** A plugin as the pipeline has set it up, for a pass that asks other plugins. */
public interface Extension<P extends Plugin> {
  /** The plugin's id. */
  String id();

  /** Whether the descriptor names it, as opposed to its jar having been dropped in. */
  boolean isNamed();

  /**
   * Calls the plugin with its own context. If it throws, the error names the plugin and its jar.
   */
  <R> R call(BiFunction<P, PluginContext, R> action);
}
