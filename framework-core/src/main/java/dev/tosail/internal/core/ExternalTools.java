package dev.tosail.internal.core;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.ir.Tensor;
import dev.tosail.spi.Tools;
import dev.tosail.spi.TosailException;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/** Runs outside programs as subprocesses. Several threads may use one instance. */
public final class ExternalTools implements Tools {
  /** Only a guard against hangs. No result depends on it. */
  private static final Duration PATIENCE = Duration.ofHours(2);

  private final ToolInstaller installer;
  private final Duration patience;

  /** The notices tell the user why there is a wait, such as a first installation. */
  public ExternalTools(Consumer<String> notices) {
    this(notices, System.getenv(), PATIENCE);
  }

  ExternalTools(Consumer<String> notices, Map<String, String> environment, Duration patience) {
    this.installer = new ToolInstaller(environment, notices, patience);
    this.patience = patience;
  }

  @Override
  public Run run(Tool tool, List<String> arguments, Map<String, byte[]> files) {
    return run(installer.locate(tool), folder -> arguments, files);
  }

  /** Runs a program of the user's likewise. Its arguments may name the folder that it runs in. */
  public Run run(
      Path executable, Function<Path, List<String>> arguments, Map<String, byte[]> files) {
    return run(
        new ToolInstaller.Launch(executable.toAbsolutePath(), System.getenv()), arguments, files);
  }

  private Run run(
      ToolInstaller.Launch launch,
      Function<Path, List<String>> arguments,
      Map<String, byte[]> files) {
    try (ChildProcess child = new ChildProcess()) {
      write(child.folder(), files);
      List<String> command =
          Stream.concat(
                  Stream.of(launch.executable().toString()),
                  arguments.apply(child.folder()).stream())
              .toList();
      ChildProcess.Exit exit = child.run(command, launch.environment(), patience);
      return new Run(exit.code(), exit.output(), written(child.folder(), files));
    } catch (IOException e) {
      throw new TosailException(
          launch.executable(),
          "it cannot be run: " + e.getMessage(),
          "Check that it runs on its own, and that the folder for temporary files has room",
          e);
    }
  }

  private static void write(Path folder, Map<String, byte[]> files) throws IOException {
    for (Map.Entry<String, byte[]> file : files.entrySet()) {
      Path path = folder.resolve(file.getKey()).normalize();
      checkArgument(path.startsWith(folder), "%s lies outside the tool's folder", file.getKey());
      Files.createDirectories(path.getParent());
      Files.write(path, file.getValue());
    }
  }

  private static Map<String, byte[]> written(Path folder, Map<String, byte[]> given)
      throws IOException {
    Map<String, byte[]> written = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path path : paths.filter(Files::isRegularFile).toList()) {
        String name = folder.relativize(path).toString().replace(File.separatorChar, '/');
        byte[] bytes = Files.readAllBytes(path);
        if (!Arrays.equals(bytes, given.get(name))) {
          written.put(name, bytes);
        }
      }
    }
    return Collections.unmodifiableMap(written);
  }

  @Override
  public Optional<Tensor> readArray(byte[] npz, String name) {
    try (ZipInputStream zip = new ZipInputStream(new ByteArrayInputStream(npz))) {
      for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
        if (entry.getName().equals(name + ".npy")) {
          NpyHeader header = NpyHeader.read(zip).unpackBytes();
          if (!header.isNumeric()) {
            throw new IOException("it has elements of the type " + header.descr());
          }
          return Optional.of(header.readArray(zip));
        }
      }
      return Optional.empty();
    } catch (IOException e) {
      throw new TosailException(
          "the array " + name + " that a tool wrote",
          "it cannot be read: " + e.getMessage(),
          "Check that the tool has the version that Tosail installs",
          e);
    }
  }
}
