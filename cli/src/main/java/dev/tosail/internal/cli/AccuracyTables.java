package dev.tosail.internal.cli;

import dev.tosail.compiler.Evaluation;
import dev.tosail.compiler.LayerAccuracy;
import dev.tosail.compiler.OutputAccuracy;
import java.io.PrintWriter;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/** Prints an evaluation. */
final class AccuracyTables {
  private static final int WORST = 10;

  private AccuracyTables() {}

  static void print(Evaluation evaluation, boolean allLayers, PrintWriter out) {
    out.println("Against float, on " + samples(evaluation));
    for (OutputAccuracy output : evaluation.outputs()) {
      out.printf(Locale.ROOT, "  %-14s %s", output.name(), output);
      output.cosine().ifPresent(cosine -> out.printf(Locale.ROOT, ", cosine %.5f", cosine));
      out.println();
    }
    evaluation
        .top1()
        .ifPresent(
            top1 ->
                out.printf(
                    Locale.ROOT,
                    "  %-14s %.1f%% (float %.1f%%, the same class for %.1f%%)%n",
                    "top-1",
                    100 * top1.program(),
                    100 * top1.model(),
                    100 * top1.agreement()));
    List<LayerAccuracy> layers = evaluation.layers();
    if (layers.isEmpty()) {
      return;
    }
    out.printf("Layers, the worst first%n   own dB  so far dB  clipped  type   layer%n");
    layers.stream()
        .sorted(Comparator.comparingDouble(LayerAccuracy::ownSqnr))
        .limit(allLayers ? layers.size() : WORST)
        .forEach(
            layer ->
                out.printf(
                    Locale.ROOT,
                    "%9.1f %10.1f %7.2f%%  %-6s %s%n",
                    layer.ownSqnr(),
                    layer.sqnrSoFar(),
                    100 * layer.clipped(),
                    layer.codes(),
                    layer.origin()));
    if (!allLayers && layers.size() > WORST) {
      out.println("  and " + (layers.size() - WORST) + " more, which evaluate --all-layers lists");
    }
  }

  static String percent(double share) {
    return String.format(Locale.ROOT, "%.1f%%", 100 * share);
  }

  static String samples(Evaluation evaluation) {
    return evaluation.samples() == 1 ? "one sample" : evaluation.samples() + " samples";
  }
}
