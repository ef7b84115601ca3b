package dev.tosail.internal.quantizer;

import static java.util.Objects.requireNonNull;

import dev.tosail.ir.Graph;
import dev.tosail.ir.Nested;
import dev.tosail.ir.Node;
import dev.tosail.ir.Result;
import dev.tosail.ops.Distribution;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.PassContext;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Runs the samples, and shows each range the values that it must cover. */
final class Calibration {
  /** How many elements of its operand a summary has for each of its own, at least. */
  private static final int SUMMARY = 16;

  private Calibration() {}

  /** The graph, and those of its bodies that some sample runs. The others have no ranges. */
  static List<Graph> reached(Graph graph, PassContext context) {
    List<Graph> all = graph.withBodies();
    if (all.size() == 1) {
      return all;
    }
    Set<Node> run = ConcurrentHashMap.newKeySet();
    context.observe(graph, (node, value) -> run.add(node));
    List<Graph> reached = all.stream().filter(part -> run.containsAll(part.results())).toList();
    for (Graph part : reached) {
      for (Node node : part.nodes()) {
        if (node.op() instanceof Nested op && !reached.containsAll(op.bodies())) {
          context.report(
              Diagnostic.warning(
                  node,
                  "no calibration sample runs one of its bodies, which therefore stays in float",
                  "Add samples that take that way"));
        }
      }
    }
    return reached;
  }

  static void observe(Graph graph, Sharing sharing, PassContext context) {
    Map<Node, Distribution> seen = new HashMap<>();
    Map<Node, Distribution> activations = new HashMap<>();
    for (Node node : sharing.covering().keySet()) {
      Distribution values = new Distribution();
      seen.put(node, values);
      node.constant().ifPresentOrElse(values::add, () -> activations.put(node, values));
    }
    if (!activations.isEmpty()) {
      context.observe(
          graph,
          (node, value) -> {
            Distribution values = activations.get(node);
            if (values != null) {
              values.add(value);
            }
          });
    }
    graph.allNodes().stream()
        .filter(node -> activations.containsKey(node) && activations.get(node).sawNonFinite())
        .findFirst()
        .ifPresent(
            node ->
                context.report(
                    Diagnostic.warning(
                        node,
                        "it gave infinity or NaN during calibration, which integers cannot hold",
                        "Check the calibration data, or keep this layer's operands in the range"
                            + " where it is defined")));
    sharing
        .covering()
        .forEach((node, range) -> range.cover(requireNonNull(seen.get(node)), isSummary(node)));
  }

  /** Samples that show the extremes of a large tensor say little about those of its few sums. */
  private static boolean isSummary(Node node) {
    return !node.inputs().isEmpty()
        && !(node.op() instanceof Result)
        && node.input(0).shape().size() / SUMMARY >= node.shape().size();
  }
}
