package dev.tosail.internal.cli;

import dev.tosail.compiler.Tosail;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** Where plugins come from: the installation's folder, and whatever the user adds. */
final class PluginOptions {
  @Option(
      names = "--plugins",
      paramLabel = "PATH",
      description = "A further plugin jar, or a folder of them. May be repeated.")
  List<Path> extra = new ArrayList<>();

  Tosail load() {
    Stream<Path> installed =
        Stream.ofNullable(System.getProperty("tosail.home"))
            .map(home -> Path.of(home, "plugins"))
            .filter(Files::isDirectory);
    return Tosail.withPlugins(Stream.concat(installed, extra.stream()).toList());
  }
}
