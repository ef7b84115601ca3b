package dev.tosail.integration;

import static java.util.stream.Collectors.joining;

import dev.tosail.internal.cli.Main;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;

/** The command, run in this JVM. */
final class Command {
  private Command() {}

  static Script.Outcome run(Object... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int status =
        Main.run(
            new PrintWriter(out),
            new PrintWriter(err),
            Arrays.stream(arguments).map(Object::toString).toArray(String[]::new));
    return new Script.Outcome(status, out.toString(), err.toString());
  }

  static Path example(String name, String file) {
    return Script.REPOSITORY.resolve("examples").resolve(name).resolve(file);
  }

  static Object[] compileArguments(String example, String target, Path output, Object... more) {
    return Stream.concat(
            Stream.of(
                "compile",
                example(example, "model.pt2"),
                "--calibration",
                example(example, "calibration.npz"),
                "--target",
                target,
                "--output",
                output),
            Stream.of(more))
        .toArray();
  }

  static Script.Outcome compile(String example, String target, Path output, Object... more) {
    return run(compileArguments(example, target, output, more));
  }

  /** A jar that registers classes which are on the class path already. */
  static Path registering(Path folder, Class<?> kind, Class<?>... plugins) throws IOException {
    Path jar = Files.createTempFile(folder, "plugin", ".jar");
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar))) {
      out.putNextEntry(new JarEntry("META-INF/services/" + kind.getName()));
      out.write(
          Arrays.stream(plugins)
              .map(Class::getName)
              .collect(joining("\n"))
              .getBytes(StandardCharsets.UTF_8));
    }
    return jar;
  }

  static List<String> dumpsIn(Path folder) throws IOException {
    return filesIn(folder).stream().filter(name -> !name.equals(".tosail-manifest")).toList();
  }

  static List<String> filesIn(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.map(file -> file.getFileName().toString()).sorted().toList();
    }
  }
}
