package dev.tosail.internal.testkit.laws;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Input;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Tensor;
import dev.tosail.testkit.laws.Specimen;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The parts of a graph in which every node still has its value, so that nothing can overflow. */
final class Cuts {
  private final Specimen specimen;
  private final Map<Node, Tensor> values;

  Cuts(Specimen specimen) {
    this.specimen = specimen;
    this.values = specimen.values();
  }

  Stream<Specimen> all() {
    List<Node> outputs = specimen.graph().results();
    // No port of a TOSA graph holds int48.
    List<Node> places =
        specimen.operators().stream()
            .filter(node -> values.containsKey(node) && node.type().dtype() != DType.INT48)
            .toList();
    return Stream.of(
            places.stream().map(node -> endingAt(List.of(node))),
            outputs.stream().map(output -> endingAt(replaced(outputs, output, List.of()))),
            outputs.stream()
                .map(
                    output ->
                        endingAt(
                            replaced(
                                outputs,
                                output,
                                output.inputs().stream().filter(places::contains).toList()))),
            Lists.reverse(places).stream().map(this::startingAt))
        .flatMap(cuts -> cuts)
        .filter(cut -> !cut.graph().outputs().isEmpty());
  }

  private static List<Node> replaced(List<Node> nodes, Node old, List<Node> others) {
    return Stream.concat(nodes.stream().filter(node -> !node.equals(old)), others.stream())
        .distinct()
        .toList();
  }

  private Specimen endingAt(List<Node> outputs) {
    return Rebuilding.reading(inputs(), outputs);
  }

  private Specimen startingAt(Node cut) {
    Map<Node, Tensor> inputs = inputs();
    Set<Operator> taken = inputs.keySet().stream().map(Node::op).collect(Collectors.toSet());
    String id =
        IntStream.iterate(0, i -> i + 1)
            .mapToObj(i -> "x" + i)
            .filter(name -> taken.stream().noneMatch(op -> ((Input) op).id().equals(name)))
            .findFirst()
            .orElseThrow();
    Node input = new Builder(cut.origin()).input(id, cut.type());
    inputs.put(input, requireNonNull(values.get(cut)));
    Map<Node, Node> mapped =
        Rebuilding.mapped(
            specimen.graph(),
            (node, operands) -> node.equals(cut) ? input : node.withInputs(operands));
    return Rebuilding.reading(
        inputs,
        specimen.graph().results().stream().map(node -> requireNonNull(mapped.get(node))).toList());
  }

  private Map<Node, Tensor> inputs() {
    return new LinkedHashMap<>(
        Maps.toMap(specimen.graph().sources(), node -> requireNonNull(values.get(node))));
  }
}
