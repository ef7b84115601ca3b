package dev.tosail.internal.cli;

import dev.tosail.compiler.Placement;
import dev.tosail.spi.Diagnostic;
import java.io.PrintWriter;
import java.io.Writer;
import picocli.CommandLine.Option;

/** How a command that places layers tells its result. */
final class VerdictOptions {
  @Option(names = "--require-npu", description = "Exits with 3 if any layer runs on the CPU.")
  boolean requireNpu;

  @Option(names = "--json", description = "Prints the report's JSON in place of the summary.")
  boolean json;

  @Option(
      names = {"-q", "--quiet"},
      description = "Prints only warnings, fallbacks and errors.")
  boolean quiet;

  Progress progress(PrintWriter err) {
    return new Progress(quiet ? new PrintWriter(Writer.nullWriter()) : err);
  }

  /** Prints the diagnostics, and tells whether the placement is acceptable. */
  boolean accept(Placement placement, PrintWriter err) {
    Summary.printDiagnostics(
        placement.diagnostics().stream()
            .filter(diagnostic -> !quiet || diagnostic.severity() != Diagnostic.Severity.NOTE)
            .toList(),
        err);
    boolean refused = requireNpu && placement.cpuLayers() > 0;
    if (refused) {
      err.println(
          Label.ERROR.before(
              Summary.layers(placement.cpuLayers())
                  + " would run on the CPU, which --require-npu forbids. The remedies are above."));
    }
    return !refused;
  }

  boolean printsSummary() {
    return !json && !quiet;
  }
}
