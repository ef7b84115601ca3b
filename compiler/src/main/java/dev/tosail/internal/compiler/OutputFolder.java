package dev.tosail.internal.compiler;

import com.google.common.collect.Lists;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.tosail.internal.core.LargeFiles;
import dev.tosail.spi.TosailException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Writes sets of files so that a failure leaves the previous set whole. */
public final class OutputFolder {
  static final String STAGING = ".tosail-staging";

  private record Move(Path from, Path to) {}

  private OutputFolder() {}

  /** Writes one file, and the folders that it needs. */
  public static void write(Path file, byte[] contents) {
    replace(
        file.toAbsolutePath().resolveSibling(""),
        Map.of(String.valueOf(file.getFileName()), contents),
        "");
  }

  /**
   * Writes files aside, then swaps them for their namesakes and for older files whose names match a
   * pattern. The last file goes first and comes last, so wherever it is, its whole set is.
   */
  @SuppressWarnings("try") // The lock only needs to be held.
  public static void replace(Path folder, Map<String, byte[]> files, String stalePattern) {
    Path staging = folder.resolve(STAGING);
    try {
      Files.createDirectories(folder);
      try (FolderLock lock = FolderLock.on(folder);
          Closeable cleanUp = () -> delete(staging)) {
        // A writer that was killed has left it.
        delete(staging);
        moveAll(stage(folder, staging, files, Pattern.compile(stalePattern)));
      }
    } catch (IOException e) {
      throw new TosailException(
          folder,
          "cannot write there: " + FileErrors.describe(e),
          "Name a writable folder with room for the output",
          e);
    }
  }

  /** Does all that needs room or time, and gives the renames that remain. */
  private static List<Move> stage(
      Path folder, Path staging, Map<String, byte[]> files, Pattern stale) throws IOException {
    Path fresh = Files.createDirectories(staging.resolve("new"));
    Path retired = Files.createDirectory(staging.resolve("old"));
    for (Map.Entry<String, byte[]> file : files.entrySet()) {
      LargeFiles.write(fresh.resolve(file.getKey()), file.getValue());
    }
    Set<String> going = new LinkedHashSet<>(Lists.reverse(List.copyOf(files.keySet())));
    try (DirectoryStream<Path> present = Files.newDirectoryStream(folder)) {
      for (Path old : present) {
        if (stale.matcher(old.getFileName().toString()).matches()) {
          going.add(old.getFileName().toString());
        }
      }
    }
    // A file on its own is replaced in one step.
    boolean isAlone = files.size() == 1 && going.size() == 1;
    List<Move> moves = new ArrayList<>();
    for (String name : going) {
      Path old = folder.resolve(name);
      if (Files.isDirectory(old, LinkOption.NOFOLLOW_LINKS)) {
        throw new IOException("the folder " + name + " is in the way");
      }
      if (!isAlone && Files.exists(old, LinkOption.NOFOLLOW_LINKS)) {
        moves.add(new Move(old, retired.resolve(name)));
      }
    }
    files.keySet().forEach(name -> moves.add(new Move(fresh.resolve(name), folder.resolve(name))));
    return moves;
  }

  /** Makes all moves, or takes back those that it has made. */
  private static void moveAll(List<Move> moves) throws IOException {
    int done = 0;
    try {
      for (; done < moves.size(); done++) {
        Files.move(moves.get(done).from, moves.get(done).to, StandardCopyOption.ATOMIC_MOVE);
      }
    } finally {
      for (int i = done - 1; done < moves.size() && i >= 0; i--) {
        Files.move(moves.get(i).to, moves.get(i).from, StandardCopyOption.ATOMIC_MOVE);
      }
    }
  }

  private static void delete(Path staging) throws IOException {
    if (Files.exists(staging, LinkOption.NOFOLLOW_LINKS)) {
      MoreFiles.deleteRecursively(staging, RecursiveDeleteOption.ALLOW_INSECURE);
    }
  }
}
