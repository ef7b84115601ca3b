package dev.tosail.internal.partition;

import static java.util.Objects.requireNonNull;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Conversion;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Input;
import dev.tosail.ir.Node;
import dev.tosail.ir.Origin;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Some nodes of a graph as a graph of their own. It holds its constants itself.
 *
 * @param body the new graph
 * @param operands the outside nodes that its inputs stand for
 * @param results the original nodes that its outputs stand for
 */
public record Cutout(Graph body, List<Node> operands, List<Node> results) {
  /** Cuts out nodes that are given in topological order. Those that escape become outputs. */
  public static Cutout of(List<Node> members, Predicate<Node> escapes) {
    Map<Node, Node> inner = new HashMap<>();
    List<Node> operands = new ArrayList<>();
    for (Node member : members) {
      for (Node input : member.inputs()) {
        if (!inner.containsKey(input) && input.constant().isEmpty()) {
          boolean converted =
              input.op() == Conversion.QUANTIZE && input.input(0).op() instanceof Input;
          Origin origin = (converted ? input.input(0) : input).origin();
          inner.put(input, new Builder(origin).input("input" + operands.size(), input.type()));
          operands.add(input);
        }
      }
      inner.put(
          member,
          member.withInputs(
              member.inputs().stream().map(input -> inner.getOrDefault(input, input)).toList()));
    }
    List<Node> results = members.stream().filter(escapes).toList();
    UnaryOperator<List<Node>> inside =
        nodes -> nodes.stream().map(node -> requireNonNull(inner.get(node))).toList();
    return new Cutout(Graph.of(inside.apply(operands), inside.apply(results)), operands, results);
  }
}
