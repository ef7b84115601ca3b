package dev.tosail.internal.transposes;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Collections2;
import com.google.common.collect.Iterables;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Origin;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Cast;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Relayout;
import dev.tosail.ops.Transpose;
import dev.tosail.ops.Unary;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the choice to the best of all assignments of orders, on small generated graphs. */
class OptimalityTest {
  private static final int GRAPHS = 100;

  @ParameterizedTest
  @CsvSource({"2, 10, 100", "3, 4, 99"})
  void matchesBruteForce(int rank, int size, int leastPercent) {
    List<Permutation> orders =
        Collections2.orderedPermutations(Permutation.identity(rank).axes()).stream()
            .map(Permutation::new)
            .toList();
    int optimal = 0;
    int improved = 0;
    for (int seed = 0; seed < GRAPHS; seed++) {
      Graph graph = generate(new Random(seed), orders, size);
      long chosen = bytesMoved(graph, new OrderChoice(new Candidates(graph)).best());
      List<Node> free = graph.nodes().stream().filter(OptimalityTest::computes).toList();
      optimal += chosen == least(graph, free, orders, new HashMap<>()) ? 1 : 0;
      improved += chosen < bytesMoved(graph, Map.of()) ? 1 : 0;
    }
    System.out.printf(
        "rank %d: optimal on %d of %d graphs, of which %d improved%n",
        rank, optimal, GRAPHS, improved);
    assertThat(100 * optimal).isGreaterThanOrEqualTo(leastPercent * GRAPHS);
    assertThat(improved).isGreaterThan(GRAPHS / 3);
  }

  @Test
  void aDenseNetworkStillImproves() {
    CostNetwork network = new CostNetwork();
    List<CostNetwork.Variable> all = Stream.generate(() -> network.variable(4)).limit(12).toList();
    for (CostNetwork.Variable first : all) {
      all.forEach(second -> network.add(first, second, (x, y) -> x + y == 0 ? 1 : 0));
    }
    assertThat(all.stream().mapToInt(network.minimize()).filter(choice -> choice == 0).count())
        .isBetween(1L, 4L);
  }

  /** All shapes stay cubes or their reductions, so that any two tensors broadcast. */
  private static Graph generate(Random random, List<Permutation> orders, int size) {
    int rank = orders.get(0).rank();
    Builder b = new Builder(Origin.UNKNOWN);
    Shape cube = new Shape(Collections.nCopies(rank, 3));
    List<Node> inputs =
        List.of(
            b.input("x", TensorType.of(DType.FLOAT32, cube)),
            b.input("z", TensorType.of(DType.FLOAT16, cube)));
    List<Node> nodes = new ArrayList<>(inputs);
    UnaryOperator<Node> turn =
        x -> Formulas.transpose(b, x, orders.get(random.nextInt(orders.size())));
    Supplier<Node> recent =
        () -> turn.apply(nodes.get(Math.max(0, nodes.size() - 1 - random.nextInt(4))));
    while (nodes.size() < inputs.size() + size) {
      Node x = recent.get();
      Node y = recent.get();
      nodes.add(
          switch (random.nextInt(6)) {
            case 0 -> b.add(new Reduce(Reduce.Kind.SUM, List.of(random.nextInt(rank))), x);
            case 1 ->
                b.add(
                    new Cast(x.type().dtype() == DType.FLOAT32 ? DType.FLOAT16 : DType.FLOAT32), x);
            default ->
                x.type().dtype() == y.type().dtype()
                    ? b.add(Binary.ADD, x, y)
                    : b.add(Unary.NEGATE, x);
          });
    }
    return Graph.of(inputs, List.of(turn.apply(Iterables.getLast(nodes)), recent.get()));
  }

  private static boolean computes(Node node) {
    return !node.inputs().isEmpty() && !(node.op() instanceof Transpose);
  }

  private static long least(
      Graph graph, List<Node> free, List<Permutation> orders, Map<Node, Permutation> chosen) {
    if (free.isEmpty()) {
      return bytesMoved(graph, chosen);
    }
    long least = Long.MAX_VALUE;
    for (Permutation order : orders) {
      chosen.put(free.get(0), order);
      least = Math.min(least, least(graph, free.subList(1, free.size()), orders, chosen));
    }
    return least;
  }

  private static long bytesMoved(Graph graph, Map<Node, Permutation> chosen) {
    Function<Node, Permutation> orderOf =
        node -> chosen.getOrDefault(node, Permutation.identity(node.shape().rank()));
    return Stream.concat(
            graph.results().stream().map(Relayout.Read::of),
            graph.nodes().stream()
                .filter(OptimalityTest::computes)
                .flatMap(node -> Relayout.reads(node, orderOf.apply(node)).orElseThrow().stream()))
        .map(read -> new Relayout.Read(read.source(), read.inMemory()))
        .distinct()
        .filter(
            read ->
                !read.order()
                    .equals(
                        new Relayout.Read(read.source(), orderOf.apply(read.source())).inMemory()))
        .mapToLong(read -> read.source().type().bytes())
        .sum();
  }
}
