package dev.tosail.internal.cli;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.LinkedHashMultiset;
import dev.tosail.compiler.CompiledProgram;
import dev.tosail.compiler.OutputAccuracy;
import dev.tosail.spi.Diagnostic;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What a compile prints when it ends. */
final class Summary {
  private Summary() {}

  static void printDiagnostics(List<Diagnostic> diagnostics, PrintWriter err) {
    for (Diagnostic diagnostic : diagnostics) {
      String label =
          switch (diagnostic.severity()) {
            case NOTE -> "note";
            case WARNING -> "warning";
            case REFUSAL -> "on the CPU";
          };
      err.println(label + ": " + diagnostic);
    }
  }

  static void printTimings(Map<String, Duration> timings, PrintWriter out) {
    timings.forEach((step, took) -> out.printf(Locale.ROOT, "%8d ms  %s%n", took.toMillis(), step));
  }

  static void print(CompiledProgram program, Path file, PrintWriter out) {
    out.println("Wrote " + file);
    row(out, "delegates", Integer.toString(program.delegates()));
    List<String> kernels = program.cpuOperators();
    row(
        out,
        "CPU operators",
        kernels.isEmpty()
            ? "0"
            : LinkedHashMultiset.create(kernels).entrySet().stream()
                .map(Object::toString)
                .collect(joining(", ", kernels.size() + " (", ")")));
    row(out, "kernels", program.kernels().isEmpty() ? "none" : String.join(",", program.kernels()));
    program.cycles().ifPresent(cycles -> row(out, "NPU cycles", grouped(cycles) + " (estimated)"));
    row(out, "RAM", grouped(program.ramBytes()) + " bytes");
    row(out, "flash", grouped(program.flashBytes()) + " bytes");
    List<OutputAccuracy> outputs = program.accuracy();
    row(
        out,
        "SQNR",
        outputs.stream()
                .map(output -> (outputs.size() > 1 ? output.name() + " " : "") + output)
                .collect(joining(", "))
            + " (against float, on "
            + AccuracyTables.samples(program.evaluation())
            + ")");
  }

  private static void row(PrintWriter out, String label, String value) {
    out.printf(Locale.ROOT, "  %-14s %s%n", label, value);
  }

  private static String grouped(long number) {
    return String.format(Locale.ROOT, "%,d", number);
  }
}
