package dev.tosail.internal.prelinker;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * Replaces {@code invokedynamic} in Tosail's own jars by plain code.
 *
 * <p>A JVM links each lambda, and each record's {@code equals} and {@code hashCode}, when it first
 * runs, and the class archive saves only a part of that work. A compile has well over a thousand
 * such places, which take an eighth of a small one's time.
 */
public final class Prelinker {
  private static final String OUR_PACKAGES = "dev/tosail/";

  private Prelinker() {}

  /** Rewrites in place the jars under the folder that the one argument names. */
  public static void main(String[] arguments) throws IOException {
    try (Stream<Path> files = Files.walk(Path.of(arguments[0]))) {
      for (Path jar : files.filter(file -> file.toString().endsWith(".jar")).toList()) {
        rewrite(jar);
      }
    }
  }

  private static void rewrite(Path jar) throws IOException {
    Map<String, byte[]> entries = new LinkedHashMap<>();
    LocalDateTime built;
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      if (zip.stream().noneMatch(entry -> entry.getName().startsWith(OUR_PACKAGES))) {
        return;
      }
      built = zip.entries().nextElement().getTimeLocal();
      for (ZipEntry entry : Collections.list(zip.entries())) {
        try (InputStream in = zip.getInputStream(entry)) {
          entries.put(entry.getName(), in.readAllBytes());
        }
      }
    }
    entries.putAll(new Classes(entries).prelinked());
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(jar))) {
      for (Map.Entry<String, byte[]> file : entries.entrySet()) {
        ZipEntry entry = new ZipEntry(file.getKey());
        entry.setTimeLocal(built);
        out.putNextEntry(entry);
        out.write(file.getValue());
      }
    }
  }
}
