package dev.tosail.internal.core;

import dev.tosail.ir.Graph;
import java.util.List;
import java.util.stream.Stream;

/** A run of passes that must keep all values, and what became of each node on the way. */
public final class Stretch {
  private final Graph before;
  private final List<Sweep> lineage;

  private Stretch(Graph before, List<Sweep> lineage) {
    this.before = before;
    this.lineage = lineage;
  }

  static Stretch at(Graph graph) {
    return new Stretch(graph, List.of());
  }

  Stretch followedBy(List<Sweep> sweeps) {
    return new Stretch(before, Stream.concat(lineage.stream(), sweeps.stream()).toList());
  }

  /** The graph before the first pass. */
  public Graph before() {
    return before;
  }

  /** The graph after the last pass. */
  public Graph after() {
    return lineage.isEmpty() ? before : lineage.get(lineage.size() - 1).to();
  }

  /** The steps from one graph to the other. Each starts where the last one ended. */
  List<Sweep> lineage() {
    return lineage;
  }
}
