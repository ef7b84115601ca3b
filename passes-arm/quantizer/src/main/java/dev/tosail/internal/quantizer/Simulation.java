package dev.tosail.internal.quantizer;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.Weighted;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Runs a float graph on a few samples, and lets the caller step in at each node. */
final class Simulation {

  private final Graph graph;
  private final Map<Node, Operator.Evaluator> evaluators;
  private final ListMultimap<Node, Node> lastReads = ArrayListMultimap.create();

  /** Computes a node that has operands and a single result. */
  interface Step {
    Step EXACT = (node, operands, exact) -> exact.apply(operands);

    Tensor run(Node node, List<Tensor> operands, Function<List<Tensor>, Tensor> exact);
  }

  /**
   * @param standIn for a layer with weights, the node to run in its place
   */
  Simulation(Graph graph, UnaryOperator<Node> standIn) {
    this.graph = graph;
    // Any other node is left unprepared, so that a step can change its constant operands.
    this.evaluators =
        graph.nodes().parallelStream()
            .filter(node -> node.op() instanceof Weighted)
            .collect(toMap(node -> node, node -> standIn.apply(node).prepare()));
    Set<Node> kept = new HashSet<>(graph.results());
    for (Node node : Lists.reverse(graph.nodes())) {
      node.inputs().stream().filter(kept::add).forEach(input -> lastReads.put(node, input));
    }
  }

  /** Like {@link #run}, for a step that keeps nothing, and so can be on several samples at once. */
  List<List<Tensor>> runInAnyOrder(List<List<Tensor>> samples, Step step) {
    return graph.states().isEmpty()
        ? samples.parallelStream().map(sample -> run(List.of(sample), step).get(0)).toList()
        : run(samples, step);
  }

  /** The outputs for each sample. States carry over from one to the next. */
  List<List<Tensor>> run(List<List<Tensor>> samples, Step step) {
    Map<Node, List<Tensor>> values = new HashMap<>();
    Function<List<Node>, List<Tensor>> read =
        nodes -> {
          List<Tensor> tensors = new ArrayList<>();
          nodes.forEach(node -> tensors.addAll(requireNonNull(values.get(node))));
          return List.copyOf(tensors);
        };
    graph
        .states()
        .forEach(
            state ->
                state.initial().ifPresent(first -> values.put(state.current(), List.of(first))));
    List<List<Tensor>> outputs = new ArrayList<>();
    for (List<Tensor> sample : samples) {
      Streams.forEachPair(
          graph.inputs().stream(),
          sample.stream(),
          (port, x) -> values.put(port.node(), List.of(x)));
      for (Node node : Iterables.skip(graph.nodes(), graph.sources().size())) {
        values.put(node, run(node, read.apply(node.inputs()), step));
        lastReads.get(node).forEach(values::remove);
      }
      List<Tensor> results = read.apply(graph.results());
      int count = graph.outputs().size();
      outputs.add(results.subList(0, count));
      Streams.forEachPair(
          graph.states().stream(),
          results.stream().skip(count),
          (state, next) -> values.put(state.current(), List.of(next)));
    }
    return outputs;
  }

  private List<Tensor> run(Node node, List<Tensor> operands, Step step) {
    Operator.Evaluator exact = evaluators.getOrDefault(node, node::evaluate);
    return node.types().size() == 1 && !operands.isEmpty()
        ? List.of(step.run(node, operands, in -> exact.run(in).get(0)))
        : exact.run(operands);
  }
}
