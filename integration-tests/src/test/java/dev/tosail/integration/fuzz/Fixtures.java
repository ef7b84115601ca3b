package dev.tosail.integration.fuzz;

import dev.tosail.ir.Tensor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The files of the other modules' tests, from the repository's root or from this module. */
final class Fixtures {
  static final String ARCHIVES = "frontends/torch/src/test/resources/archives/";

  private static final Path ROOT =
      Path.of(Files.isDirectory(Path.of("integration-tests")) ? "." : "..");
  private static final int MOST_ELEMENTS_READ = 1 << 16;

  private Fixtures() {}

  static Path path(String relative) {
    return ROOT.resolve(relative);
  }

  static Path archive(String name) {
    return path(ARCHIVES + name + ".pt2");
  }

  static List<Path> under(String folder, String suffix) {
    try (Stream<Path> files = Files.walk(path(folder))) {
      return files.filter(file -> file.toString().endsWith(suffix)).sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Tensors are decoded late. One that is large but lawful needs a large heap, which is no fault.
   */
  static void decode(Tensor tensor) {
    if (tensor.shape().size() <= MOST_ELEMENTS_READ) {
      tensor.floats();
    }
  }
}
