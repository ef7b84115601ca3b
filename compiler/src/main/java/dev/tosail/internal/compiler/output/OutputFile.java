package dev.tosail.internal.compiler.output;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * A single file that the user names. It may lie anywhere and gets no manifest beside it, so an
 * earlier one is known by its signature.
 *
 * @param kind what it is, to follow "it is not"
 */
public record OutputFile(Path path, String kind, Signature signature) {
  /** Tells a file that Tosail wrote. */
  public interface Signature {
    /** A file that cannot be read as that kind may also throw. */
    boolean isOn(Path file) throws IOException;
  }

  /**
   * Fails if writing would lose something.
   *
   * @param inputs the files that the command reads, and folders all of whose files it may read
   */
  public void check(Collection<Path> inputs) {
    OutputFolder.requireWritable(path.toAbsolutePath().resolveSibling(""));
    if (!Files.exists(path, NOFOLLOW_LINKS)) {
      return;
    }
    for (Path input : inputs) {
      if (isWithin(input)) {
        throw new TosailException(
            path,
            "this output would replace "
                + (Files.isDirectory(input) ? "a file of the input " : "the input ")
                + input,
            "Name another file for the output");
      }
    }
    if (!isReplaceable()) {
      throw new TosailException(
          path,
          "it is in the way, and is "
              + (Files.isSymbolicLink(path) ? "a link" : "not " + kind + " that Tosail wrote"),
          "Move or delete it, or name another file");
    }
  }

  /** Writes it whole or not at all, with the folders that it needs. */
  public void write(byte[] contents) {
    check(List.of());
    OutputFolder.write(path, contents);
  }

  private boolean isWithin(Path input) {
    try (Stream<Path> files = Files.walk(input, FileVisitOption.FOLLOW_LINKS)) {
      return files.anyMatch(this::isSameFile);
    } catch (IOException | UncheckedIOException unreadable) {
      // Its reader explains that, before anything is written.
      return false;
    }
  }

  private boolean isSameFile(Path other) {
    try {
      return Files.isSameFile(path, other);
    } catch (IOException danglingLink) {
      return false;
    }
  }

  private boolean isReplaceable() {
    try {
      return Ownership.isEmptyFile(path)
          || (Files.isRegularFile(path, NOFOLLOW_LINKS) && signature.isOn(path));
    } catch (IOException anotherKind) {
      return false;
    }
  }
}
