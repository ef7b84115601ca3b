package dev.tosail.internal.quantizer;

import com.google.common.collect.Lists;
import com.google.common.primitives.Floats;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Compare;
import dev.tosail.ops.PointwiseChain;
import dev.tosail.ops.Weighted;
import dev.tosail.ops.Workload;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.DoublePredicate;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Shrinks huge constants that stand for infinity, so that a range can hold them beside the real
 * values. A constant is such a filler if the samples give the same outputs with a much smaller one,
 * whatever reads it.
 */
final class Fillers {
  private static final float HUGE = 1e4f;

  /** More huge numbers than these are data. */
  private static final int MOST = 4;

  /** A share of noise far below what rounding will add. */
  private static final double UNCHANGED = 1e-5;

  /** For samples that calibration has not seen. */
  private static final double MARGIN = 1.25;

  private static final double GROWTH = 1.5;

  /** In products, for one run of the samples. */
  private static final long BUDGET = 1L << 28;

  private final Graph graph;
  private final List<List<Tensor>> samples;
  private final List<List<Tensor>> expected;
  private final Losses losses;

  /** How far a filler must lie from 0 to pass the values beside it, or 0 if none was seen. */
  private double clearance;

  private Fillers(Graph graph, List<List<Tensor>> samples) {
    this.graph = graph;
    this.samples = samples;
    this.losses = new Losses(graph);
    this.expected = new Simulation(graph, node -> node).run(samples, this::watch);
  }

  /** The number that can take each filler's place. */
  static SortedMap<Float, Float> find(Graph graph, List<List<Tensor>> all) {
    SortedMap<Float, Float> found = new TreeMap<>();
    SortedSet<Float> candidates = candidates(graph);
    if (candidates.isEmpty() || candidates.size() > MOST || all.isEmpty()) {
      return found;
    }
    long count = Math.min(all.size(), Math.max(4, Workload.runsWithin(BUDGET, graph)));
    Fillers search = new Fillers(graph, List.copyOf(all.subList(0, (int) count)));
    for (float filler : candidates) {
      search
          .leastSize(size -> search.keepsOutputs(with(found, filler, size)))
          .ifPresent(size -> found.putAll(with(found, filler, MARGIN * size)));
    }
    return found;
  }

  private static Map<Float, Float> with(Map<Float, Float> found, float filler, double size) {
    Map<Float, Float> more = new TreeMap<>(found);
    more.put(filler, Math.copySign((float) size, filler));
    return more;
  }

  /** A number that is compared with keeps its meaning, even if no sample shows that. */
  private static SortedSet<Float> candidates(Graph graph) {
    SortedSet<Float> numbers = new TreeSet<>();
    Set<Float> compared = new HashSet<>();
    for (Node node : graph.nodes()) {
      if (node.op() instanceof PointwiseChain chain) {
        boolean compares = chain.steps().stream().anyMatch(step -> step.op() instanceof Compare);
        (compares ? compared : numbers)
            .addAll(Lists.transform(chain.numbers(), Double::floatValue));
      } else if (!(node.op() instanceof Weighted)) {
        node.inputs().stream()
            .flatMap(Fillers::hugeElements)
            .forEach((node.op() instanceof Compare ? compared : numbers)::add);
      }
    }
    numbers.removeIf(number -> !isHuge(number) || compared.contains(number));
    return numbers;
  }

  private static Stream<Float> hugeElements(Node node) {
    Set<Float> found = new HashSet<>();
    node.constant()
        .filter(tensor -> tensor.type().dtype().isFloat())
        .ifPresent(
            tensor -> {
              for (float value : tensor.borrowFloats()) {
                if (isHuge(value) && found.size() <= MOST) {
                  found.add(value);
                }
              }
            });
    return found.stream();
  }

  private static boolean isHuge(float value) {
    return Math.abs(value) >= HUGE;
  }

  /** A filler that is added must also make up for the largest value that it hides. */
  private Tensor watch(Node node, List<Tensor> operands, Function<List<Tensor>, Tensor> exact) {
    Tensor result = exact.apply(operands);
    boolean holdsFiller = false;
    double peak = 0;
    for (float value : node.type().dtype().isFloat() ? result.borrowFloats() : new float[0]) {
      if (isHuge(2 * value)) {
        holdsFiller = true;
      } else if (Math.abs(value) > peak) {
        peak = Math.abs(value);
      }
    }
    if (holdsFiller) {
      clearance = Math.max(clearance, node.op() == Binary.ADD ? 1.5 * peak : peak);
    }
    return result;
  }

  private OptionalDouble leastSize(DoublePredicate suffices) {
    double most = HUGE / 8;
    if (clearance == 0 || clearance > most || !suffices.test(most)) {
      return OptionalDouble.empty();
    }
    double size = clearance;
    while (size < most && !suffices.test(size)) {
      size *= GROWTH;
    }
    return OptionalDouble.of(size);
  }

  private boolean keepsOutputs(Map<Float, Float> fillers) {
    Graph shrunk = graph.map((original, node) -> shrink(node, fillers, new Builder(node.origin())));
    return losses.worst(
            expected,
            new Simulation(shrunk, node -> node).runInAnyOrder(samples, Simulation.Step.EXACT))
        <= UNCHANGED;
  }

  /** The same node with other numbers in place of the fillers that it reads. */
  static Node shrink(Node node, Map<Float, Float> fillers, Builder b) {
    if (node.op() instanceof PointwiseChain chain) {
      List<Double> numbers =
          chain.numbers().stream()
              .map(
                  x ->
                      Optional.ofNullable(fillers.get(x.floatValue()))
                          .map(Float::doubleValue)
                          .orElse(x))
              .toList();
      return b.add(new PointwiseChain(numbers, chain.steps()), node.inputs());
    }
    return node.op() instanceof Weighted
        ? node
        : node.withInputs(node.inputs().stream().map(x -> shrinkConstant(x, fillers, b)).toList());
  }

  private static Node shrinkConstant(Node node, Map<Float, Float> fillers, Builder b) {
    if (hugeElements(node).noneMatch(fillers::containsKey)) {
      return node;
    }
    float[] values = node.constant().orElseThrow().floats();
    Floats.asList(values).replaceAll(value -> fillers.getOrDefault(value, value));
    return b.constant(Tensor.ofFloats(node.type(), values));
  }
}
