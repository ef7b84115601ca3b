package dev.tosail.integration;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/** Starts a shell script with a clean environment, and gathers what it prints in files. */
final class Script {
  static final Path REPOSITORY = Path.of("..").toAbsolutePath().normalize();

  private final ProcessBuilder builder;
  private final Path out;
  private final Path err;

  record Outcome(int status, String out, String err) {}

  Script(Path folder, Path script, String... arguments) throws IOException {
    out = Files.createTempFile(folder, "out", "");
    err = Files.createTempFile(folder, "err", "");
    builder = new ProcessBuilder(Lists.asList(script.toString(), arguments));
    builder.directory(folder.toFile()).redirectOutput(out.toFile()).redirectError(err.toFile());
    builder.environment().keySet().retainAll(Set.of("PATH"));
    with("JAVA_HOME", System.getProperty("java.home"));
  }

  static Path write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  Script with(String variable, Object value) {
    builder.environment().put(variable, value.toString());
    return this;
  }

  ProcessBuilder builder() {
    return builder;
  }

  Outcome run() throws IOException, InterruptedException {
    return outcome(builder.start());
  }

  Outcome outcome(Process process) throws IOException, InterruptedException {
    return new Outcome(process.waitFor(), Files.readString(out), Files.readString(err));
  }
}
