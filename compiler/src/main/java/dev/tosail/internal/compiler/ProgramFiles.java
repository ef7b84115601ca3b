package dev.tosail.internal.compiler;

import static java.util.stream.Collectors.joining;

import dev.tosail.internal.compiler.firmware.FirmwareFiles;
import dev.tosail.internal.pte.Program;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The files that a compile leaves. */
public final class ProgramFiles {
  private static final long MAX_BYTES = Integer.MAX_VALUE - 8;

  private ProgramFiles() {}

  /** The whole of one of them. */
  public static byte[] read(Path file, String remedy) {
    try {
      if (Files.size(file) > MAX_BYTES) {
        throw new TosailException(
            file, "it exceeds the limit of 2 GiB for a compiled file", remedy);
      }
      return Files.readAllBytes(file);
    } catch (IOException e) {
      throw new TosailException(file, "cannot read it: " + FileErrors.describe(e), remedy, e);
    }
  }

  /**
   * Writes a program, its regions and further files, in place of the files of an earlier compile of
   * that name.
   */
  public static void write(
      Path folder,
      String stem,
      Program program,
      List<CompiledRegion> regions,
      Map<String, byte[]> further) {
    Map<String, byte[]> files = new LinkedHashMap<>(further);
    for (int i = 0; i < regions.size(); i++) {
      String name = stem + "." + i;
      TosaFile tosa = regions.get(i).tosa();
      files.put(name + ".tosa", tosa.bytes());
      tosa.origins()
          .ifPresent(
              json -> files.put(name + ".origins.json", json.getBytes(StandardCharsets.UTF_8)));
    }

    files.put(stem + ".pte", program.bytes());
    String own = Pattern.quote(stem) + "\\.(ir|\\d+\\.(tosa|origins\\.json))";
    OutputFolder.replace(
        folder,
        files,
        FirmwareFiles.names(stem).stream()
            .map(Pattern::quote)
            .collect(joining("|", own + "|", "")));
  }
}
