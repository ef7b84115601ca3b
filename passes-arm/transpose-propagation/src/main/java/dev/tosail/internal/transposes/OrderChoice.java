package dev.tosail.internal.transposes;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ops.Relayout;
import dev.tosail.ops.Slice;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * States the choice of orders as costs on pairs of variables. A node's variable picks one of its
 * candidates. A value that is read more than once has a second, for the set of orders in which it
 * is made available, since readers that want the same order share a transpose.
 */
final class OrderChoice {
  private static final int MOST_SHARED_ORDERS = 8;
  private static final long COST_OF_COPY = 4;

  private final Candidates candidates;
  private final CostNetwork network = new CostNetwork();
  private final Map<Node, CostNetwork.Variable> variables = new LinkedHashMap<>();
  private final Map<Node, List<Demand>> demands = new HashMap<>();

  /** Outweighs the costs that settle ties: 1 for each node that changes, and those of slices. */
  private final long costOfByte;

  /** One reading of a value: the order that it wants for each choice of a variable. */
  private record Demand(CostNetwork.Variable reader, List<Permutation> orders) {}

  OrderChoice(Candidates candidates) {
    this.candidates = candidates;
    this.costOfByte =
        candidates.nodes().stream().mapToLong(node -> 1 + COST_OF_COPY * node.inputs().size()).sum()
            + 1;
    for (Node node : candidates.nodes()) {
      CostNetwork.Variable variable = network.variable(candidates.of(node).size());
      network.add(variable, variable, (choice, same) -> choice == 0 ? 0 : 1);
      variables.put(node, variable);
    }
    values().forEach(this::addCosts);
    values().filter(node -> node.op() instanceof Slice).forEach(this::addCopies);
  }

  Map<Node, Permutation> best() {
    ToIntFunction<CostNetwork.Variable> best = network.minimize();
    // The costs overstate a value that is wanted in very many orders.
    return bytesMoved(best) < bytesMoved(variable -> 0)
        ? Maps.toMap(
            Sets.filter(variables.keySet(), node -> best.applyAsInt(variableOf(node)) != 0),
            node -> candidates.of(node).get(best.applyAsInt(variableOf(node))).order())
        : Map.of();
  }

  private void addCosts(Node node) {
    CostNetwork.Variable own = variableOf(node);
    long cost = costOfByte * node.type().bytes();
    List<Permutation> held = held(node);
    List<Demand> demands = demands(node);
    List<Permutation> wanted =
        demands.stream().flatMap(demand -> demand.orders.stream()).distinct().toList();
    if (demands.size() == 1 || wanted.size() > MOST_SHARED_ORDERS) {
      for (Demand demand : demands) {
        network.add(
            own,
            demand.reader,
            (mine, theirs) -> held.get(mine).equals(demand.orders.get(theirs)) ? 0 : cost);
      }
      return;
    }
    // An offer has a bit for each of the wanted orders.
    ToIntFunction<Permutation> bit =
        order -> wanted.contains(order) ? 1 << wanted.indexOf(order) : 0;
    int now =
        demands.stream()
            .mapToInt(demand -> bit.applyAsInt(demand.orders.get(0)))
            .reduce(0, (a, b) -> a | b);
    int[] offers =
        IntStream.concat(
                IntStream.of(now),
                IntStream.range(1, 1 << wanted.size())
                    .filter(offer -> Integer.bitCount(offer) <= demands.size() && offer != now))
            .toArray();
    CostNetwork.Variable offered = network.variable(offers.length);
    int[] free = held.stream().mapToInt(bit).toArray();
    network.add(
        own, offered, (mine, offer) -> cost * Integer.bitCount(offers[offer] & ~free[mine]));
    for (Demand demand : demands) {
      int[] needed = demand.orders.stream().mapToInt(bit).toArray();
      network.add(
          offered,
          demand.reader,
          (offer, theirs) -> (offers[offer] & needed[theirs]) != 0 ? 0 : CostNetwork.IMPOSSIBLE);
    }
  }

  /** A slice is read in place, but not through a reshape, such as a transpose of axes of size 1. */
  private void addCopies(Node slice) {
    for (Candidates.Edge edge : candidates.readersOf(slice)) {
      List<Candidates.Candidate> readings = candidates.of(edge.reader());
      network.add(
          variableOf(slice),
          variableOf(edge.reader()),
          (mine, theirs) ->
              candidates
                      .of(slice)
                      .get(mine)
                      .order()
                      .equals(readings.get(theirs).reads().get(edge.index()).order())
                  ? 0
                  : COST_OF_COPY);
    }
  }

  private long bytesMoved(ToIntFunction<CostNetwork.Variable> choice) {
    return values()
        .mapToLong(
            node -> {
              Permutation held = held(node).get(choice.applyAsInt(variableOf(node)));
              return node.type().bytes()
                  * demands(node).stream()
                      .map(demand -> demand.orders.get(choice.applyAsInt(demand.reader)))
                      .filter(order -> !order.equals(held))
                      .distinct()
                      .count();
            })
        .sum();
  }

  /** The tensors that exist at run time. */
  private Stream<Node> values() {
    return candidates.nodes().stream()
        .filter(node -> node.types().size() == 1 && node.constant().isEmpty());
  }

  private List<Permutation> held(Node node) {
    return candidates.of(node).stream()
        .map(candidate -> new Relayout.Read(node, candidate.order()).inMemory())
        .toList();
  }

  private List<Demand> demands(Node node) {
    return demands.computeIfAbsent(node, this::findDemands);
  }

  private List<Demand> findDemands(Node node) {
    return Stream.concat(
            candidates.readersOf(node).stream()
                .map(
                    edge ->
                        new Demand(
                            variableOf(edge.reader()),
                            candidates.of(edge.reader()).stream()
                                .map(candidate -> candidate.reads().get(edge.index()).inMemory())
                                .toList())),
            // A result wants the same whatever its node chooses.
            candidates.resultsOf(node).stream()
                .map(
                    read ->
                        new Demand(
                            variableOf(node),
                            Collections.nCopies(candidates.of(node).size(), read.inMemory()))))
        .toList();
  }

  private CostNetwork.Variable variableOf(Node node) {
    return requireNonNull(variables.get(node));
  }
}
