package dev.tosail.internal.torch;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import java.util.zip.ZipException;

/**
 * A ZIP file whose entries are read in place. The JDK's readers can neither map an entry nor open
 * the archive that PyTorch nests in another, and a library that can takes 0.2 s to load.
 */
final class MappedZip {
  private static final int END = 0x06054b50;
  private static final int END_SIZE = 22;
  private static final int ZIP64_LOCATOR = 0x07064b50;
  private static final int LOCATOR_SIZE = 20;
  private static final int DIRECTORY_ENTRY = 0x02014b50;
  private static final int DIRECTORY_ENTRY_SIZE = 46;
  private static final int LOCAL_HEADER_SIZE = 30;
  private static final int ZIP64_EXTRA = 1;
  private static final long IN_ZIP64_EXTRA = 0xffffffffL;
  private static final int MAX_COMMENT = 0xffff;
  private static final int MAX_DEFLATE_RATIO = 1032;

  private final Source source;
  private final long length;
  private final Map<String, Entry> entries = new LinkedHashMap<>();

  private interface Source {
    ByteBuffer map(long offset, int size) throws IOException;
  }

  private record Entry(boolean deflated, int crc, long size, long storedSize, long header) {}

  private MappedZip(Source source, long length) throws IOException {
    this.source = source;
    this.length = length;
    try {
      readDirectory(directory());
    } catch (IndexOutOfBoundsException e) {
      throw new ZipException("its table of contents is damaged");
    }
  }

  /** The buffers of the entries stay valid after the channel is closed. */
  static MappedZip of(FileChannel file) throws IOException {
    return new MappedZip(
        (offset, size) -> file.map(FileChannel.MapMode.READ_ONLY, offset, size), file.size());
  }

  static MappedZip of(ByteBuffer bytes) throws IOException {
    return new MappedZip((offset, size) -> bytes.slice((int) offset, size), bytes.limit());
  }

  boolean has(String name) {
    return entries.containsKey(name);
  }

  /** The top folder that holds an entry, with its slash. PyTorch names it after the saved file. */
  Optional<String> folderOf(String entry) {
    return entries.keySet().stream()
        .map(name -> name.substring(0, name.indexOf('/') + 1))
        .filter(folder -> has(folder + entry))
        .findFirst();
  }

  /** An entry's bytes, once they have passed their checksum. */
  ByteBuffer read(String name) throws IOException {
    Entry entry = entries.get(name);
    if (entry == null) {
      throw new ZipException("the entry " + name + " is missing");
    }
    ByteBuffer header = range(entry.header, LOCAL_HEADER_SIZE);
    long start = entry.header + LOCAL_HEADER_SIZE + header.getChar(26) + header.getChar(28);
    ByteBuffer stored = range(start, entry.storedSize);
    ByteBuffer bytes = entry.deflated ? inflate(stored, entry.size) : stored;
    CRC32 crc = new CRC32();
    crc.update(bytes.duplicate());
    // PyTorch writes 0 when it is told not to compute checksums.
    if (entry.crc != 0 && entry.crc != (int) crc.getValue()) {
      throw new ZipException("the entry " + name + " fails its checksum");
    }
    return bytes.order(ByteOrder.LITTLE_ENDIAN);
  }

  private ByteBuffer range(long offset, long size) throws IOException {
    if (offset < 0 || size < 0 || size > length - offset) {
      throw new ZipException("an entry lies outside the file");
    }
    if (size > Integer.MAX_VALUE) {
      throw new ZipException("an entry is larger than 2 GiB");
    }
    return source.map(offset, (int) size).order(ByteOrder.LITTLE_ENDIAN);
  }

  private ByteBuffer directory() throws IOException {
    long tailSize = Math.min(length, LOCATOR_SIZE + END_SIZE + MAX_COMMENT);
    ByteBuffer tail = range(length - tailSize, tailSize);
    int end = tail.limit() - END_SIZE;
    while (end >= 0 && tail.getInt(end) != END) {
      end--;
    }
    if (end < 0) {
      throw new ZipException("it is cut short");
    }
    if (end >= LOCATOR_SIZE && tail.getInt(end - LOCATOR_SIZE) == ZIP64_LOCATOR) {
      ByteBuffer zip64 = range(tail.getLong(end - LOCATOR_SIZE + 8), 56);
      return range(zip64.getLong(48), zip64.getLong(40));
    }
    return range(unsigned(tail, end + 16), unsigned(tail, end + 12));
  }

  private void readDirectory(ByteBuffer directory) throws ZipException {
    int at = 0;
    while (at < directory.limit()) {
      if (directory.getInt(at) != DIRECTORY_ENTRY) {
        throw new ZipException("its table of contents is damaged");
      }
      byte[] name = new byte[directory.getChar(at + 28)];
      directory.get(at + DIRECTORY_ENTRY_SIZE, name);
      int extra = at + DIRECTORY_ENTRY_SIZE + name.length;
      int extraEnd = extra + directory.getChar(at + 30);
      long[] fields = {
        unsigned(directory, at + 24), unsigned(directory, at + 20), unsigned(directory, at + 42)
      };
      while (extra < extraEnd && directory.getChar(extra) != ZIP64_EXTRA) {
        extra += 4 + directory.getChar(extra + 2);
      }
      for (int i = 0, wide = extra + 4; i < fields.length; i++) {
        if (fields[i] == IN_ZIP64_EXTRA) {
          fields[i] = directory.getLong(wide);
          wide += Long.BYTES;
        }
      }
      entries.put(
          new String(name, StandardCharsets.UTF_8),
          new Entry(
              directory.getChar(at + 10) != 0,
              directory.getInt(at + 16),
              fields[0],
              fields[1],
              fields[2]));
      at = extraEnd + directory.getChar(at + 32);
    }
  }

  /** PyTorch never compresses, but an archive may have been packed again. */
  private static ByteBuffer inflate(ByteBuffer stored, long size) throws ZipException {
    if (size < 0 || size > Math.min(Integer.MAX_VALUE, (long) stored.limit() * MAX_DEFLATE_RATIO)) {
      throw new ZipException("a compressed entry has an impossible size");
    }
    Inflater inflater = new Inflater(/* nowrap= */ true);
    try {
      ByteBuffer bytes = ByteBuffer.allocate((int) size);
      inflater.setInput(stored);
      inflater.inflate(bytes);
      return bytes.flip();
    } catch (DataFormatException e) {
      throw new ZipException("a compressed entry is damaged");
    } finally {
      inflater.end();
    }
  }

  private static long unsigned(ByteBuffer bytes, int at) {
    return Integer.toUnsignedLong(bytes.getInt(at));
  }
}
