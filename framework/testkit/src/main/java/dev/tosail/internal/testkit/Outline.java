package dev.tosail.internal.testkit;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.tosail.ir.Constant;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Input;
import dev.tosail.ir.KernelCall;
import dev.tosail.ir.Node;
import dev.tosail.ir.Origin;
import dev.tosail.ir.Region;
import dev.tosail.ir.Result;
import dev.tosail.ir.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Function;

/**
 * A graph as a list of rows, with each region's nodes in place of its call, and without constants.
 */
final class Outline {
  private final List<Row> rows = new ArrayList<>();
  private int delegates;

  /**
   * A node or an output.
   *
   * @param operands the earlier rows that it reads
   * @param delegate the region that it is in
   */
  record Row(
      String title, String type, String origin, List<Integer> operands, OptionalInt delegate) {}

  private Outline() {}

  static List<Row> of(Graph graph) {
    Outline outline = new Outline();
    List<List<Integer>> sources =
        graph.sources().stream()
            .map(source -> outline.add(source, List.of(), OptionalInt.empty()))
            .toList();
    List<List<Integer>> results = outline.addAll(graph, sources, OptionalInt.empty());
    for (int i = 0; i < results.size(); i++) {
      boolean isOutput = i < graph.outputs().size();
      outline.rows.add(
          new Row(
              isOutput ? "output" : "update",
              "",
              isOutput
                  ? graph.outputs().get(i).name()
                  : graph.states().get(i - graph.outputs().size()).current().origin().toString(),
              results.get(i),
              OptionalInt.empty()));
    }
    return outline.rows;
  }

  /** Each value is given as its row, or as no row if it is a constant. */
  private List<List<Integer>> addAll(
      Graph graph, List<List<Integer>> sources, OptionalInt delegate) {
    Map<Node, List<List<Integer>>> values = new HashMap<>();
    Function<List<Node>, List<List<Integer>>> read =
        nodes -> nodes.stream().flatMap(node -> requireNonNull(values.get(node)).stream()).toList();
    for (Node node : graph.nodes()) {
      List<List<Integer>> operands = read.apply(node.inputs());
      if (node.op() instanceof Input) {
        values.put(node, List.of(sources.get(values.size())));
      } else if (node.op() instanceof Constant) {
        values.put(node, List.of(List.of()));
      } else if (node.op() instanceof Result result) {
        values.put(node, List.of(operands.get(result.index())));
      } else if (node.op() instanceof Region region) {
        values.put(node, addAll(region.body(), operands, OptionalInt.of(delegates++)));
      } else {
        values.put(
            node,
            Collections.nCopies(
                node.types().size(),
                add(node, operands.stream().flatMap(List::stream).distinct().toList(), delegate)));
      }
    }
    return read.apply(graph.results());
  }

  private List<Integer> add(Node node, List<Integer> operands, OptionalInt delegate) {
    String title = node.op() instanceof KernelCall call ? call.kernel() : node.op().mnemonic();
    String origin =
        node.op() instanceof Input input
            ? input.id()
            : node.origin().equals(Origin.UNKNOWN) ? "" : node.origin().toString();
    rows.add(
        new Row(
            title,
            node.types().stream().map(Outline::brief).collect(joining(", ")),
            origin,
            operands,
            delegate));
    return List.of(rows.size() - 1);
  }

  private static String brief(TensorType type) {
    return type.quantization()
        .filter(q -> q.axis().isEmpty())
        .map(
            q ->
                String.format(
                    Locale.ROOT, "%s scale %.3g zero %d", type.codes(), q.scale(), q.zeroPoint()))
        .orElse(type.toString());
  }
}
