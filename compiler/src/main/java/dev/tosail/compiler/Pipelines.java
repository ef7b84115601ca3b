package dev.tosail.compiler;

import static java.util.Objects.requireNonNull;

import dev.tosail.internal.core.Descriptor;
import dev.tosail.internal.core.Pipeline;
import dev.tosail.internal.core.PluginRegistry;
import dev.tosail.spi.Target;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Optional;

/** Finds the target and the descriptor that a compile asks for. */
final class Pipelines {
  private static final String STOCK = "default";

  private Pipelines() {}

  static Pipeline resolve(PluginRegistry registry, CompileOptions options) {
    Target target = registry.backendFor(options.target()).target(options.target()).orElseThrow();
    Descriptor descriptor =
        options
            .pipeline()
            .map(file -> Descriptor.read(file, Pipelines::stock))
            .orElseGet(
                () ->
                    Descriptor.parse(
                        "the stock pipeline", stock(STOCK).orElseThrow(), Pipelines::stock));
    return Pipeline.resolve(descriptor, registry, target);
  }

  private static Optional<String> stock(String name) {
    if (!name.equals(STOCK)) {
      return Optional.empty();
    }
    try (InputStream text = requireNonNull(Pipelines.class.getResourceAsStream(name + ".yaml"))) {
      return Optional.of(new String(text.readAllBytes(), StandardCharsets.UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
