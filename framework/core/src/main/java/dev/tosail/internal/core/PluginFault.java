package dev.tosail.internal.core;

/** A breach of the API's rules, found where the plugin's id and jar are not at hand. */
final class PluginFault extends RuntimeException {
  private static final long serialVersionUID = 1;

  PluginFault(String cause) {
    super(cause);
  }
}
