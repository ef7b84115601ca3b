package dev.tosail.compiler;

import dev.tosail.internal.compiler.report.Layer;
import dev.tosail.spi.Diagnostic;
import java.util.List;

/** Which of a model's layers the accelerator would take, and why not the others. */
public final class Placement {
  private final Report report;
  private final List<Diagnostic> diagnostics;

  Placement(Report report, List<Diagnostic> diagnostics) {
    this.report = report;
    this.diagnostics = diagnostics;
  }

  /** How many layers run on the accelerator. Those that are fused into others do not count. */
  public int acceleratedLayers() {
    return report.layers().count(Layer.Place.ACCELERATOR);
  }

  /** How many layers run on the CPU, wholly or in part. */
  public int cpuLayers() {
    return report.layers().count(Layer.Place.CPU);
  }

  /** A refusal for each layer on the CPU, and whatever else was reported. */
  public List<Diagnostic> diagnostics() {
    return diagnostics;
  }

  /** The part of {@code report.json} that needs no compile. */
  public String json() {
    return report.ofCheck(diagnostics);
  }
}
