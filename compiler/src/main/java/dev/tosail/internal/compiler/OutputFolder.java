package dev.tosail.internal.compiler;

import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;

/** Writes sets of files so that a failure leaves the previous set whole. */
public final class OutputFolder {
  private OutputFolder() {}

  /** Writes one file, and the folders that it needs. */
  public static void write(Path file, byte[] contents) {
    replace(
        file.toAbsolutePath().resolveSibling(""),
        Map.of(String.valueOf(file.getFileName()), contents),
        "");
  }

  /**
   * Writes files under temporary names, then moves them into place in order, and removes older
   * files whose names match a pattern.
   */
  public static void replace(Path folder, Map<String, byte[]> files, String stalePattern) {
    Map<Path, Path> staged = new LinkedHashMap<>();
    try {
      Files.createDirectories(folder);
      for (Map.Entry<String, byte[]> file : files.entrySet()) {
        Path temporary = folder.resolve(".tosail-" + UUID.randomUUID());
        staged.put(temporary, folder.resolve(file.getKey()));
        Files.write(temporary, file.getValue());
      }
      try (DirectoryStream<Path> present = Files.newDirectoryStream(folder)) {
        for (Path old : present) {
          String name = old.getFileName().toString();
          if (name.matches(stalePattern) && !files.containsKey(name)) {
            Files.delete(old);
          }
        }
      }
      for (Map.Entry<Path, Path> move : staged.entrySet()) {
        Files.move(move.getKey(), move.getValue(), StandardCopyOption.ATOMIC_MOVE);
      }
    } catch (IOException e) {
      staged.keySet().forEach(temporary -> temporary.toFile().delete());
      throw new TosailException(
          folder,
          "cannot write there: " + FileErrors.describe(e),
          "Name a writable folder with room for the output",
          e);
    }
  }
}
