package dev.tosail.internal.partition;

import static java.util.Objects.requireNonNull;

import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Cuts regions out of a graph and its bodies, each in a time that its own size decides. */
public final class Cutter {
  private final Map<Node, Graph> owners = new HashMap<>();

  public Cutter(Graph whole) {
    for (Graph graph : whole.withBodies()) {
      graph.nodes().forEach(node -> owners.putIfAbsent(node, graph));
    }
  }

  /** Cuts out nodes of the graph or of one body, with an output for each that the rest needs. */
  public Cutout cut(List<Node> members) {
    Graph graph = requireNonNull(owners.get(members.get(0)));
    Set<Node> inside = new HashSet<>(members);
    return Cutout.of(
        members, node -> graph.isResult(node) || !inside.containsAll(graph.readers(node)));
  }
}
