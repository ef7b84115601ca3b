package dev.tosail.internal.core;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs an outside program to its end, and never leaves it or its files behind. */
final class ChildProcess implements AutoCloseable {
  static final String PATIENCE_VARIABLE = "TOSAIL_TOOL_TIMEOUT";

  private static final Logger LOG = LoggerFactory.getLogger(ChildProcess.class);

  private final Path scratch;
  private final Thread onExit = new Thread(this::cleanUp);
  private @Nullable Process process;

  /** How a program ended, and what it printed on both streams. */
  record Exit(int code, String output) {}

  /** Makes the folder that the program will run in. */
  ChildProcess() throws IOException {
    scratch = Files.createTempDirectory("tosail-").toRealPath();
    Runtime.getRuntime().addShutdownHook(onExit);
    Files.createDirectory(folder());
  }

  Path folder() {
    return scratch.resolve("work");
  }

  /** Runs a command without a shell, in exactly this environment. */
  Exit run(List<String> command, Map<String, String> environment, Duration patience)
      throws IOException {
    LOG.debug("Running {}", command);
    Path log = scratch.resolve("output");
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder().toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    builder.environment().clear();
    builder.environment().putAll(environment);
    Process started = start(builder);
    started.getOutputStream().close();
    try {
      if (!started.waitFor(patience.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new TosailException(
            command.get(0),
            "it seems to hang, and was stopped after " + patience.toSeconds() + " seconds",
            "Check that it runs on its own, and that the machine is not short of memory. "
                + PATIENCE_VARIABLE
                + " sets the limit, in seconds");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new TosailException(command.get(0), "it was interrupted", "Compile again", e);
    }
    String output = new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
    LOG.debug("{} printed:\n{}", command.get(0), output);
    return new Exit(started.exitValue(), output);
  }

  private synchronized Process start(ProcessBuilder builder) throws IOException {
    process = builder.start();
    return process;
  }

  @Override
  public void close() {
    cleanUp();
    try {
      Runtime.getRuntime().removeShutdownHook(onExit);
    } catch (IllegalStateException e) {
      LOG.debug("Already shutting down", e);
    }
  }

  private synchronized void cleanUp() {
    if (process != null && process.isAlive()) {
      List<ProcessHandle> descendants = process.descendants().toList();
      process.destroyForcibly();
      descendants.forEach(ProcessHandle::destroyForcibly);
      process.onExit().join();
    }
    try {
      deleteTree(scratch);
    } catch (IOException e) {
      LOG.warn("Could not remove {}: {}", scratch, e.toString());
    }
  }

  /** Deletes a folder if it exists, without following links. */
  static void deleteTree(Path folder) throws IOException {
    if (Files.exists(folder)) {
      MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
    }
  }
}
