package dev.tosail.internal.compiler;

import dev.tosail.internal.core.IrText;
import dev.tosail.internal.core.Pipeline;
import dev.tosail.ir.Graph;
import dev.tosail.spi.NearMatches;
import dev.tosail.spi.Phase;
import dev.tosail.spi.TosailException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Writes the graph after chosen passes, at once, so that the files are there even if the compile
 * then fails.
 */
public final class DumpWriter {
  /** The id that stands for every pass. */
  public static final String EVERY_PASS = "all";

  private final Set<String> passIds;
  private final Path folder;
  private int passesSeen;

  /** A writer into a folder, for some of a pipeline's passes. */
  public DumpWriter(Set<String> passIds, Path folder, Pipeline pipeline) {
    this.passIds = passIds;
    this.folder = folder;
    List<String> known =
        Stream.concat(
                Stream.of(EVERY_PASS),
                Arrays.stream(Phase.values()).flatMap(phase -> pipeline.passIds(phase).stream()))
            .distinct()
            .toList();
    for (String id : passIds) {
      if (!known.contains(id)) {
        throw new TosailException(
            id, "the pipeline has no such pass to dump after", NearMatches.remedy(id, known));
      }
    }
  }

  /** Call this after every pass, since the files are numbered by them. */
  public synchronized void write(String passId, Graph graph) {
    if (passesSeen++ == 0) {
      OutputFolder.replace(folder, Map.of(), "\\d{3,}-.*\\.ir");
    }
    if (passIds.contains(passId) || passIds.contains(EVERY_PASS)) {
      String name = String.format(Locale.ROOT, "%03d-%s.ir", passesSeen, passId);
      OutputFolder.replace(
          folder, Map.of(name, IrText.print(graph).getBytes(StandardCharsets.UTF_8)), "");
    }
  }
}
