package dev.tosail.internal.prepare;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Input;
import dev.tosail.ir.Node;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Exponentials;
import dev.tosail.ops.Movement;
import dev.tosail.ops.Softmax;
import dev.tosail.spi.PassContext;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Finds the float inputs that are additive masks, which only their values can tell. */
final class MaskInputs {
  private MaskInputs() {}

  /**
   * What calibration showed of a mask.
   *
   * @param fill the highest of its values that mask
   * @param reach the largest magnitude of the others
   */
  record Seen(double fill, double reach) {}

  static Map<Node, Seen> find(Graph graph, PassContext context) {
    List<Node> candidates =
        graph.nodes().stream()
            .filter(node -> node.op() instanceof Softmax || node.op() instanceof Exponentials)
            .flatMap(node -> addedInputs(node.input(0)).stream())
            .filter(graph.inputs().stream().map(Graph.Port::node).toList()::contains)
            .distinct()
            .toList();
    if (candidates.isEmpty()) {
      return Map.of();
    }
    Map<Node, Double> fills = new ConcurrentHashMap<>();
    Map<Node, Double> reaches = new ConcurrentHashMap<>();
    context.observe(
        new Graph(graph.inputs(), Graph.of(graph.sources(), candidates).outputs(), List.of()),
        (node, tensor) -> {
          for (float value : candidates.contains(node) ? tensor.borrowFloats() : new float[0]) {
            if (value <= MaskSearch.HIGHEST_FILL) {
              fills.merge(node, (double) value, Math::max);
            } else {
              reaches.merge(node, (double) Math.abs(value), Math::max);
            }
          }
        });
    return Maps.toMap(
        fills.keySet(),
        node -> new Seen(requireNonNull(fills.get(node)), reaches.getOrDefault(node, 0.0)));
  }

  /** The inputs that reach the scores as terms of a sum. */
  private static Set<Node> addedInputs(Node scores) {
    Set<Node> seen = new LinkedHashSet<>();
    Deque<Node> pending = new ArrayDeque<>(List.of(scores));
    boolean added = false;
    while (!pending.isEmpty() && seen.size() < MaskSearch.MOST_STEPS) {
      Node node = pending.pop();
      if (seen.add(node) && (node.op() == Binary.ADD || node.op() instanceof Movement)) {
        added |= node.op() == Binary.ADD;
        pending.addAll(node.inputs());
      }
    }
    return added
        ? Sets.filter(seen, node -> node.op() instanceof Input && node.type().dtype().isFloat())
        : Set.of();
  }
}
