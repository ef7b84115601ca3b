package dev.tosail.internal.compiler;

import static java.util.Objects.requireNonNull;

import dev.tosail.internal.core.Descriptor;
import dev.tosail.internal.core.Pipeline;
import dev.tosail.internal.core.PluginRegistry;
import dev.tosail.spi.Target;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;

/** Finds the target and the descriptor that a compile asks for. */
public final class Pipelines {
  /** The name by which descriptors extend the stock one. */
  public static final String STOCK = "default";

  private Pipelines() {}

  /** The pipeline of a descriptor file, or else the stock one. */
  public static Pipeline resolve(
      PluginRegistry registry, String target, Optional<Path> descriptor) {
    return descriptor.isPresent()
        ? resolve(registry, target, () -> Descriptor.read(descriptor.get(), Pipelines::stock))
        : resolve(registry, target, "the stock pipeline", stock(STOCK).orElseThrow());
  }

  /** The pipeline of a descriptor's text, under the name that messages give it. */
  public static Pipeline resolve(PluginRegistry registry, String target, String name, String yaml) {
    return resolve(registry, target, () -> Descriptor.parse(name, yaml, Pipelines::stock));
  }

  private static Pipeline resolve(
      PluginRegistry registry, String targetName, Supplier<Descriptor> descriptor) {
    Target target = registry.backendFor(targetName).target(targetName).orElseThrow();
    return Pipeline.resolve(descriptor.get(), registry, target);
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
