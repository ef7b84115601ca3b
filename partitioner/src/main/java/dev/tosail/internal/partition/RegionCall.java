package dev.tosail.internal.partition;

import static java.util.Objects.requireNonNull;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Region;
import dev.tosail.ir.View;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * The call of a region whose passes have run, with nothing in it that the caller gets for free.
 * Views at its outputs move outside, and so do those that read an input as another kind. An output
 * that is an input, a constant or a repeat is not computed at all. Unread inputs go, since a back
 * end that drops one would shift the others.
 */
public final class RegionCall {
  private final Cutout cutout;
  private final Graph finished;
  private final List<Node> read;
  private final List<Node> computed;
  private final Graph body;

  /** For a cutout, and what the passes made of its body. */
  public RegionCall(Cutout cutout, Graph finished) {
    this.cutout = cutout;
    this.finished = finished;
    computed =
        finished.results().stream()
            .map(RegionCall::underViews)
            .filter(node -> !node.inputs().isEmpty())
            .distinct()
            .toList();
    Graph needed = Graph.of(finished.sources(), computed);
    read =
        finished.sources().stream()
            .flatMap(
                input ->
                    needed.readers(input).stream()
                        .map(reader -> changesKind(reader) ? reader : input))
            .distinct()
            .toList();
    body =
        read.stream().anyMatch(RegionCall::changesKind)
            ? beyondViews(needed)
            : Graph.of(read, computed);
  }

  private static boolean changesKind(Node node) {
    return node.op() instanceof View && node.type().dtype() != node.input(0).type().dtype();
  }

  private Graph beyondViews(Graph needed) {
    Set<Node> outside = Set.copyOf(read);
    List<Node> members =
        needed.nodes().stream()
            .filter(node -> !node.inputs().isEmpty() && !outside.contains(node))
            .toList();
    Map<Node, Node> inner = new HashMap<>();
    read.forEach(
        node ->
            inner.put(node, new Builder(node.origin()).input("input" + inner.size(), node.type())));
    UnaryOperator<List<Node>> inside =
        nodes -> nodes.stream().map(node -> inner.getOrDefault(node, node)).toList();
    members.forEach(node -> inner.put(node, node.withInputs(inside.apply(node.inputs()))));
    return Graph.of(inside.apply(read), inside.apply(computed));
  }

  /** What the back end must compile, unless nothing is left to compute. */
  public Optional<Graph> body() {
    return computed.isEmpty() ? Optional.empty() : Optional.of(body);
  }

  private static Node underViews(Node node) {
    Node base = node;
    while (base.op() instanceof View
        && (changesKind(base)
            || base.type().quantization().equals(base.input(0).type().quantization()))) {
      base = base.input(0);
    }
    return base;
  }

  /**
   * Builds the call on the replacements of its operands, and gives the replacement of each of the
   * region's results.
   */
  Map<Node, Node> build(UnaryOperator<Node> replacement) {
    Map<Node, Node> outside = new HashMap<>();
    List<Node> inputs = finished.sources();
    for (int i = 0; i < inputs.size(); i++) {
      outside.put(inputs.get(i), replacement.apply(cutout.operands().get(i)));
    }
    addViews(outside);
    if (!computed.isEmpty()) {
      Builder b = new Builder(computed.get(0).origin());
      List<Node> results =
          b.results(
              b.add(
                  new Region(body),
                  read.stream().map(input -> requireNonNull(outside.get(input))).toList()));
      for (int i = 0; i < results.size(); i++) {
        outside.put(computed.get(i), results.get(i));
      }
    }
    addViews(outside);
    Map<Node, Node> replacements = new HashMap<>();
    List<Node> outputs = finished.results();
    for (int i = 0; i < outputs.size(); i++) {
      replacements.put(cutout.results().get(i), requireNonNull(outside.get(outputs.get(i))));
    }
    return replacements;
  }

  /** Adds the constants, and the views of whatever is outside already. */
  private void addViews(Map<Node, Node> outside) {
    for (Node node : finished.nodes()) {
      if (node.constant().isPresent()) {
        outside.put(node, node);
      } else if (node.op() instanceof View && outside.containsKey(node.input(0))) {
        outside.putIfAbsent(node, node.withInputs(List.of(outside.get(node.input(0)))));
      }
    }
  }
}
