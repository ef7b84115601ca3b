package dev.tosail.compiler;

import dev.tosail.internal.core.IrText;
import dev.tosail.internal.core.NearMatches;
import dev.tosail.internal.core.Pipeline;
import dev.tosail.ir.Graph;
import dev.tosail.spi.Phase;
import dev.tosail.spi.TosailException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Writes the graph after chosen passes, at once, so that the files are there even if the compile
 * then fails.
 */
final class DumpWriter {
  private static final String EVERY_PASS = "all";

  private final CompileOptions.Dumps request;
  private int passesSeen;

  DumpWriter(CompileOptions.Dumps request, Pipeline pipeline) {
    this.request = request;
    List<String> known =
        Stream.concat(
                Stream.of(EVERY_PASS),
                Arrays.stream(Phase.values()).flatMap(phase -> pipeline.passIds(phase).stream()))
            .distinct()
            .toList();
    for (String id : request.passIds()) {
      if (!known.contains(id)) {
        throw new TosailException(
            id, "the pipeline has no such pass to dump after", NearMatches.remedy(id, known));
      }
    }
  }

  synchronized void write(String passId, Graph graph) {
    if (passesSeen++ == 0) {
      OutputFolder.replace(request.folder(), Map.of(), "\\d{3,}-.*\\.ir");
    }
    if (request.passIds().contains(passId) || request.passIds().contains(EVERY_PASS)) {
      String name = String.format(Locale.ROOT, "%03d-%s.ir", passesSeen, passId);
      OutputFolder.replace(
          request.folder(), Map.of(name, IrText.print(graph).getBytes(StandardCharsets.UTF_8)), "");
    }
  }
}
