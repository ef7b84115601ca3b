package dev.tosail.internal.prepare;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Input;
import dev.tosail.ir.Node;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Exponentials;
import dev.tosail.ops.InputExtremes;
import dev.tosail.ops.Movement;
import dev.tosail.ops.Softmax;
import dev.tosail.spi.PassContext;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;

/** Finds the float inputs that are additive masks, which only their values can tell. */
final class MaskInputs {
  /**
   * An input that was always 0 may be a mask that had nothing to hide. Values within its reach are
   * still added.
   */
  private static final InputExtremes UNSEEN =
      new InputExtremes(Double.POSITIVE_INFINITY, OptionalDouble.of(Double.NEGATIVE_INFINITY), 8);

  private MaskInputs() {}

  /** The masks, each of which has a fill. */
  static Map<Node, InputExtremes> find(Graph graph, PassContext context) {
    Set<Node> candidates =
        graph.nodes().stream()
            .filter(node -> node.op() instanceof Softmax || node.op() instanceof Exponentials)
            .flatMap(node -> addedInputs(node.input(0)).stream())
            .filter(graph.inputs().stream().map(Graph.Port::node).toList()::contains)
            .collect(toSet());
    Map<Node, InputExtremes> extremes = InputExtremes.of(graph, candidates, context);
    if (extremes.size() < candidates.size()) {
      // There is no data, and this fails with the advice on how to give some.
      context.observe(new Graph(graph.inputs(), List.of(), List.of()), (node, value) -> {});
    }
    return Maps.filterValues(
        Maps.transformValues(extremes, input -> input.magnitude() == 0 ? UNSEEN : input),
        input -> input.fill().isPresent());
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
