package dev.tosail.internal.quantizer.rewrite;

import com.google.common.collect.Lists;
import com.google.common.collect.Range;
import com.google.common.collect.Streams;
import dev.tosail.internal.quantizer.observe.OutputLosses;
import dev.tosail.internal.quantizer.observe.Simulation;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Compare;
import dev.tosail.ops.PointwiseChain;
import dev.tosail.ops.Weighted;
import dev.tosail.ops.Workload;
import dev.tosail.spi.PassContext;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.DoublePredicate;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Finds fillers by their values and by what their readers do. A huge number is a filler if the
 * samples give the same outputs with a much smaller one.
 */
final class FillerSearch {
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
  private final PassContext context;
  private final List<List<Tensor>> samples;
  private final List<List<Tensor>> expected;
  private final OutputLosses losses;

  /** How far a filler must lie from 0 to pass the values beside it, or 0 if none was seen. */
  private double clearance;

  private FillerSearch(Graph graph, List<List<Tensor>> samples, PassContext context) {
    this.graph = graph;
    this.context = context;
    this.samples = samples;
    this.losses = new OutputLosses(graph);
    this.expected = new Simulation(graph, context).run(samples, this::watch);
  }

  static Fillers find(Graph graph, PassContext context) {
    List<List<Tensor>> samples =
        context.samples().stream().limit(Math.max(4, Workload.runsWithin(BUDGET, graph))).toList();
    SortedSet<Float> numbers = candidates(graph);
    List<BiFunction<Fillers, Double, Fillers>> trials = new ArrayList<>();
    if (numbers.size() <= MOST) {
      numbers.forEach(number -> trials.add((others, size) -> others.withNumber(number, size)));
    }
    for (int i = 0; i < graph.inputs().size(); i++) {
      Node input = graph.inputs().get(i).node();
      if (mayBringFillers(input, i, samples, graph)) {
        trials.add((others, size) -> others.withInput(input, size));
      }
    }
    Fillers found = Fillers.NONE;
    if (trials.isEmpty() || samples.isEmpty()) {
      return found;
    }
    FillerSearch search = new FillerSearch(graph, samples, context);
    for (BiFunction<Fillers, Double, Fillers> trial : trials) {
      Fillers others = found;
      OptionalDouble least =
          search.leastSize(size -> search.keepsOutputs(trial.apply(others, size)));
      found = least.isPresent() ? trial.apply(others, MARGIN * least.getAsDouble()) : others;
    }
    return found;
  }

  private static boolean mayBringFillers(
      Node input, int index, List<List<Tensor>> samples, Graph graph) {
    return input.type().dtype().isFloat()
        && !graph.readers(input).stream().allMatch(reader -> reader.op() instanceof Clamp)
        && Range.closed(1L, (long) MOST)
            .contains(
                samples.stream()
                    .flatMap(sample -> hugeElements(sample.get(index)).stream())
                    .distinct()
                    .count());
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
            .flatMap(FillerSearch::hugeElements)
            .forEach((node.op() instanceof Compare ? compared : numbers)::add);
      }
    }
    numbers.removeIf(number -> !isHuge(number) || compared.contains(number));
    return numbers;
  }

  static Stream<Float> hugeElements(Node node) {
    return node.constant().filter(tensor -> tensor.type().dtype().isFloat()).stream()
        .flatMap(tensor -> hugeElements(tensor).stream());
  }

  private static Set<Float> hugeElements(Tensor tensor) {
    Set<Float> found = new HashSet<>();
    for (float value : tensor.borrowFloats()) {
      if (isHuge(value) && found.size() <= MOST) {
        found.add(value);
      }
    }
    return found;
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

  private boolean keepsOutputs(Fillers fillers) {
    Graph shrunk =
        graph.map((original, node) -> fillers.inConstants(node, new Builder(node.origin())));
    List<List<Tensor>> clamped =
        samples.stream()
            .map(
                sample ->
                    Streams.zip(
                            graph.inputs().stream(),
                            sample.stream(),
                            (port, x) ->
                                fillers
                                    .inInput(port.node())
                                    .map(clamp -> clamp.eval(List.of(x)))
                                    .orElse(x))
                        .toList())
            .toList();
    List<List<Tensor>> outputs =
        new Simulation(shrunk, context).runInAnyOrder(clamped, Simulation.Step.EXACT);
    return losses.worst(expected, outputs) <= UNCHANGED;
  }
}
