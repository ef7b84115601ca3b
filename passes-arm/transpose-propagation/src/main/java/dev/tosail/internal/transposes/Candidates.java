package dev.tosail.internal.transposes;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Collections2;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.SetMultimap;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Result;
import dev.tosail.ops.Relayout;
import dev.tosail.ops.Reshape;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The orders that are worth trying for each node. An order is one only if it makes a transpose
 * needless, or lets readers share one. So the orders in which values are now held and read spread
 * from node to node.
 */
final class Candidates {
  private static final int MOST_PER_NODE = 8;
  private static final int HIGHEST_RANK_TO_ENUMERATE = 4;

  /** An order for a node, and what it then reads. */
  record Candidate(Permutation order, List<Relayout.Read> reads) {}

  /** An operand of a node. */
  record Edge(Node reader, int index) {}

  private final ListMultimap<Node, Candidate> candidates =
      MultimapBuilder.linkedHashKeys().arrayListValues().build();
  private final ListMultimap<Node, Edge> readers = ArrayListMultimap.create();
  private final SetMultimap<Node, Relayout.Read> results = LinkedHashMultimap.create();
  private final Set<Relayout.Read> seen = new HashSet<>();
  private final Deque<Relayout.Read> pending = new ArrayDeque<>();

  Candidates(Graph graph) {
    for (Node node : graph.nodes()) {
      if (node.types().size() == 1 && !Relayout.Read.of(node).source().equals(node)) {
        continue;
      }
      List<Relayout.Read> reads =
          node.op() instanceof Result
              ? List.of()
              : node.inputs().stream().map(Relayout.Read::of).toList();
      for (int i = 0; i < reads.size(); i++) {
        readers.put(reads.get(i).source(), new Edge(node, i));
      }
      add(node, new Candidate(Permutation.identity(node.types().get(0).shape().rank()), reads));
    }
    for (Node result : graph.results()) {
      Relayout.Read read = Relayout.Read.of(result);
      results.put(read.source(), read);
      note(read);
    }
    while (!pending.isEmpty()) {
      Relayout.Read read = pending.remove();
      offer(read.source(), read.order());
      for (Edge edge : readers.get(read.source())) {
        ordersThatTake(edge, read).forEach(order -> offer(edge.reader(), order));
      }
    }
  }

  /** All but the transposes, operands first. */
  Set<Node> nodes() {
    return candidates.keySet();
  }

  /** The first is the order that the node has now. */
  List<Candidate> of(Node node) {
    return candidates.get(node);
  }

  List<Edge> readersOf(Node node) {
    return readers.get(node);
  }

  /** How the graph's results read a node. */
  Set<Relayout.Read> resultsOf(Node node) {
    return results.get(node);
  }

  private void offer(Node node, Permutation order) {
    List<Candidate> known = candidates.get(node);
    if (canBeReordered(node)
        && known.size() < MOST_PER_NODE
        && known.stream().noneMatch(candidate -> candidate.order.equals(order))) {
      Relayout.reads(node, order).ifPresent(reads -> add(node, new Candidate(order, reads)));
    }
  }

  private void add(Node node, Candidate candidate) {
    candidates.put(node, candidate);
    if (node.types().size() == 1) {
      note(new Relayout.Read(node, candidate.order));
    }
    candidate.reads.forEach(this::note);
  }

  /** A constant is permuted when compiling, so it has no order to pass on. */
  private void note(Relayout.Read read) {
    if (read.source().constant().isEmpty() && seen.add(read)) {
      pending.add(read);
    }
  }

  private static boolean canBeReordered(Node node) {
    return node.types().size() == 1 && !(node.op() instanceof Result) && !node.inputs().isEmpty();
  }

  /** Orders of a reader in which it may take an operand as it lies. */
  private static Stream<Permutation> ordersThatTake(Edge edge, Relayout.Read lying) {
    Node reader = edge.reader();
    if (!canBeReordered(reader)) {
      return Stream.empty();
    }
    Node operand = reader.input(edge.index());
    Permutation order = Relayout.Read.of(operand).order().inverse().then(lying.order());
    int rank = reader.shape().rank();
    if (reader.op() instanceof Reshape) {
      return new Reshape(operand.shape())
          .reorder(List.of(reader.type()), order).stream()
              .flatMap(back -> back.operandOrders().get(0).stream());
    }
    if (rank == order.rank()) {
      return Stream.of(order);
    }
    return rank > HIGHEST_RANK_TO_ENUMERATE
        ? Stream.empty()
        : Collections2.orderedPermutations(Permutation.identity(rank).axes()).stream()
            .map(Permutation::new)
            .filter(
                own ->
                    Relayout.reads(reader, own)
                        .filter(
                            reads -> reads.get(edge.index()).inMemory().equals(lying.inMemory()))
                        .isPresent());
  }
}
