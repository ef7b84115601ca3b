package dev.tosail.integration.fuzz;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** ZIP files as maps of their entries. */
public final class Zips {
  private static final Map<ByteBuffer, Map<String, byte[]>> UNPACKED = new HashMap<>();

  private Zips() {}

  /** The entries of a seed, in a map that the caller may change. */
  public static Map<String, byte[]> unpack(byte[] bytes) throws IOException {
    ByteBuffer key = ByteBuffer.wrap(bytes);
    if (!UNPACKED.containsKey(key)) {
      UNPACKED.put(key, entries(bytes));
    }
    return new LinkedHashMap<>(UNPACKED.get(key));
  }

  /** The JDK's stream cannot read what PyTorch writes, so this goes by the table of contents. */
  private static Map<String, byte[]> entries(byte[] bytes) throws IOException {
    Map<String, byte[]> entries = new LinkedHashMap<>();
    Path file = Files.write(Files.createTempFile("fuzz", ".zip"), bytes);
    try (ZipFile zip = new ZipFile(file.toFile())) {
      for (ZipEntry entry : zip.stream().toList()) {
        entries.put(entry.getName(), zip.getInputStream(entry).readAllBytes());
      }
    } finally {
      Files.delete(file);
    }
    return entries;
  }

  public static byte[] pack(Map<String, byte[]> entries, boolean compressed) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
      for (Map.Entry<String, byte[]> given : entries.entrySet()) {
        CRC32 crc = new CRC32();
        crc.update(given.getValue());
        ZipEntry entry = new ZipEntry(given.getKey());
        entry.setMethod(compressed ? ZipEntry.DEFLATED : ZipEntry.STORED);
        entry.setSize(given.getValue().length);
        entry.setCrc(crc.getValue());
        entry.setTimeLocal(LocalDateTime.of(2000, 1, 1, 0, 0));
        zip.putNextEntry(entry);
        zip.write(given.getValue());
      }
    }
    return bytes.toByteArray();
  }
}
