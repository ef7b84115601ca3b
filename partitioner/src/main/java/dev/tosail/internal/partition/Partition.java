package dev.tosail.internal.partition;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Nested;
import dev.tosail.ir.Node;
import dev.tosail.ir.Result;
import dev.tosail.ir.View;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * A graph cut into the fewest regions that leave it acyclic.
 *
 * <p>Nodes are numbered in stages, even ones for the CPU and odd ones for the accelerator, each as
 * early as its operands allow. All nodes of an odd stage form one region, connected or not. No cut
 * has fewer: some path runs through every one of them, with the CPU in between. The bodies of
 * control flow that stays on the CPU are cut likewise.
 */
public final class Partition {
  private final Graph source;
  private final List<List<Node>> stages = new ArrayList<>();

  private final ListMultimap<Node, Partition> bodies = ArrayListMultimap.create();

  /** Cuts a graph around the nodes that must stay on the CPU. */
  public Partition(Graph source, Set<Node> refused) {
    this.source = source;
    Map<Node, Integer> stageOf = new HashMap<>();
    for (Node node : source.nodes()) {
      int earliest =
          node.inputs().stream()
              .mapToInt(input -> requireNonNull(stageOf.get(input)))
              .max()
              .orElse(0);
      // A view costs nothing on either side, and is not worth a region.
      boolean followsOperand =
          node.inputs().isEmpty()
              || node.op() instanceof Result
              || (node.op() instanceof View && !refused.contains(node));
      int stage =
          followsOperand || isAccelerated(earliest) != refused.contains(node)
              ? earliest
              : earliest + 1;
      stageOf.put(node, stage);
      if (stage == stages.size()) {
        stages.add(new ArrayList<>());
      }
      stages.get(stage).add(node);
      if (node.op() instanceof Nested op && !isAccelerated(stage)) {
        op.bodies().forEach(body -> bodies.put(node, new Partition(body, refused)));
      }
    }
  }

  private static boolean isAccelerated(int stage) {
    return stage % 2 == 1;
  }

  /** The nodes of each region, in the order in which they run. */
  public List<List<Node>> regions() {
    List<List<Node>> regions = new ArrayList<>();
    for (int stage = 0; stage < stages.size(); stage++) {
      if (isAccelerated(stage)) {
        regions.add(List.copyOf(stages.get(stage)));
      } else {
        stages
            .get(stage)
            .forEach(node -> bodies.get(node).forEach(body -> regions.addAll(body.regions())));
      }
    }
    return regions;
  }

  /**
   * A graph with a call in place of each region.
   *
   * @param replacements for each node that the CPU computes or a region yields, the node that
   *     stands for it
   */
  public record Assembly(Graph graph, Map<Node, Node> replacements) {}

  /** Puts the graph together again from the calls of the finished regions. */
  public Assembly assemble(List<RegionCall> calls) {
    Map<Node, Node> replaced = new HashMap<>();
    return new Assembly(assemble(calls.iterator(), replaced), replaced);
  }

  private Graph assemble(Iterator<RegionCall> calls, Map<Node, Node> replaced) {
    UnaryOperator<Node> replacement = node -> requireNonNull(replaced.get(node));
    for (int stage = 0; stage < stages.size(); stage++) {
      if (isAccelerated(stage)) {
        replaced.putAll(calls.next().build(replacement));
        continue;
      }
      for (Node node : stages.get(stage)) {
        List<Node> operands = node.inputs().stream().map(replacement).toList();
        List<Graph> assembled = new ArrayList<>();
        bodies.get(node).forEach(body -> assembled.add(body.assemble(calls, replaced)));
        replaced.put(
            node,
            node.op() instanceof Nested op
                ? new Builder(node.origin()).add(op.withBodies(assembled), operands)
                : node.withInputs(operands));
      }
    }
    return source.withNodes(replacement);
  }
}
