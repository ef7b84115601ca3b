package dev.tosail.internal.compiler.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.google.common.collect.ImmutableSortedSet;
import com.google.common.collect.Sets;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;

/** The record of the files that Tosail wrote into a folder. */
record Manifest(Set<Entry> entries) {
  static final String NAME = ".tosail-manifest";
  private static final String HEADER = "tosail-manifest 1";
  private static final String ENCODED = "((?:[^ %]|%\\p{XDigit}{2})++)";
  private static final Pattern LINE = Pattern.compile("(\\d+:\\w+) " + ENCODED + " " + ENCODED);

  /**
   * A file as it was written.
   *
   * @param owner the set that it is replaced with, such as {@code model.pte} for that program's
   */
  record Entry(String owner, String name, String checksum) {}

  Manifest {
    entries =
        ImmutableSortedSet.copyOf(
            Comparator.comparing(Entry::owner)
                .thenComparing(Entry::name)
                .thenComparing(Entry::checksum),
            entries);
  }

  /** The folder's manifest, which is empty if it has none. */
  static Manifest read(Path folder) throws IOException {
    Path file = folder.resolve(NAME);
    Set<Entry> entries = new HashSet<>();
    if (Files.exists(file, NOFOLLOW_LINKS)) {
      List<String> lines = new String(Files.readAllBytes(file), UTF_8).lines().toList();
      if (lines.indexOf(HEADER) != 0) {
        throw new TosailException(
            file, "it is no manifest that this release can read", OutputFolder.MAKE_ROOM);
      }
      // A damaged line only makes its file look like the user's.
      for (Matcher line : lines.stream().map(LINE::matcher).filter(Matcher::matches).toList()) {
        entries.add(
            new Entry(
                URLDecoder.decode(line.group(2), UTF_8),
                URLDecoder.decode(line.group(3), UTF_8),
                line.group(1)));
      }
    }
    return new Manifest(entries);
  }

  byte[] bytes() {
    StringBuilder text = new StringBuilder(HEADER).append('\n');
    for (Entry entry : entries) {
      text.append(
              String.join(
                  " ",
                  entry.checksum,
                  URLEncoder.encode(entry.owner, UTF_8),
                  URLEncoder.encode(entry.name, UTF_8)))
          .append('\n');
    }
    return text.toString().getBytes(UTF_8);
  }

  Manifest with(Set<Entry> more) {
    return new Manifest(Sets.union(entries, more));
  }

  Manifest filter(Predicate<Entry> kept) {
    return new Manifest(Sets.filter(entries, kept::test));
  }

  /** The size and the CRC-32, which tell an edit or another file. */
  static String checksum(byte[] bytes) {
    CRC32 crc = new CRC32();
    crc.update(bytes);
    return bytes.length + ":" + Long.toHexString(crc.getValue());
  }

  /** Tosail writes only regular files, so a link has a checksum that no entry has. */
  static String checksum(Path file) throws IOException {
    if (!Files.isRegularFile(file, NOFOLLOW_LINKS)) {
      return "";
    }
    CRC32 crc = new CRC32();
    try (InputStream in = new CheckedInputStream(Files.newInputStream(file), crc)) {
      return in.transferTo(OutputStream.nullOutputStream())
          + ":"
          + Long.toHexString(crc.getValue());
    }
  }
}
