package dev.tosail.internal.prepare;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Streams;
import com.google.common.graph.SuccessorsFunction;
import com.google.common.graph.Traverser;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Distribution;
import dev.tosail.spi.PassContext;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.LongStream;

/**
 * Bounds each integer tensor of a graph. Wide integers that come from outside, such as token ids,
 * are taken to stay near what calibration has shown.
 */
final class IntegerBounds {
  private static final double HEADROOM = 16;
  private static final double LEAST_ASSUMED = 1 << 15;

  /** For int64 without samples, and for state, which may count on beyond them. */
  private static final double ASSUMED_UNSEEN = 1 << 20;

  private final Map<Node, Interval> unwrapped = new HashMap<>();
  private final Set<Node> derivedFromOperands = new HashSet<>();

  IntegerBounds(Graph graph, PassContext context) {
    Map<Node, Distribution> seen = observeSources(graph, context);
    for (Node node : graph.nodes()) {
      if (!isInteger(node)) {
        continue;
      }
      Optional<Interval> derived = derive(node, this::of);
      if (derived.isPresent()) {
        derivedFromOperands.add(node);
      }
      unwrapped.put(
          node, derived.orElseGet(() -> assume(node, Optional.ofNullable(seen.get(node)))));
    }
  }

  /** What a node's values lie within. */
  Interval of(Node node) {
    return isInteger(node) && wraps(node)
        ? Interval.of(node.type().dtype())
        : unwrapped.getOrDefault(node, new Interval(0, 0));
  }

  /** Whether an integer node's results may be beyond its kind. */
  boolean wraps(Node node) {
    return !requireNonNull(unwrapped.get(node)).fits(node.type().dtype());
  }

  /** The nodes whose bounds were assumed, and on which those of some nodes rest. */
  List<Node> assumedFor(Collection<Node> nodes) {
    SuccessorsFunction<Node> grounds =
        node -> derivedFromOperands.contains(node) ? node.inputs() : List.of();
    return Streams.stream(Traverser.forGraph(grounds).depthFirstPreOrder(nodes))
        .filter(node -> isWide(node) && !derivedFromOperands.contains(node))
        .toList();
  }

  private static boolean isInteger(Node node) {
    return node.types().size() == 1 && !node.type().values().dtype().isFloat();
  }

  private static boolean isWide(Node node) {
    return isInteger(node) && node.type().dtype().bits() >= Integer.SIZE;
  }

  private static Optional<Interval> derive(Node node, Function<Node, Interval> bounds) {
    return node.constant()
        .map(value -> Interval.around(LongStream.of(value.longs()).asDoubleStream()))
        .or(
            () ->
                divisorOfRest(node)
                    .map(divisor -> Interval.upTo(bounds.apply(divisor).magnitude())))
        .or(() -> Interval.ofResult(node, node.inputs().stream().map(bounds).toList()));
  }

  /** The y of {@code x - x / y * y}, which bounds it however large x is. */
  private static Optional<Node> divisorOfRest(Node node) {
    if (node.op() != Binary.SUBTRACT || node.input(1).op() != Binary.MULTIPLY) {
      return Optional.empty();
    }
    Node quotient = node.input(1).input(0);
    Node divisor = node.input(1).input(1);
    return quotient.op() == Binary.DIVIDE
            && quotient.inputs().equals(List.of(node.input(0), divisor))
        ? Optional.of(divisor)
        : Optional.empty();
  }

  private static Interval assume(Node node, Optional<Distribution> seen) {
    DType kind = node.type().dtype();
    double magnitude =
        seen.map(
                values ->
                    Math.max(LEAST_ASSUMED, HEADROOM * Math.max(-values.low(), values.high())))
            .orElse(kind == DType.INT64 ? ASSUMED_UNSEEN : Double.POSITIVE_INFINITY);
    return isWide(node) && Interval.upTo(magnitude).fits(kind)
        ? Interval.upTo(magnitude)
        : Interval.of(kind);
  }

  private static Map<Node, Distribution> observeSources(Graph graph, PassContext context) {
    Map<Node, Distribution> seen = new LinkedHashMap<>();
    graph.nodes().stream()
        .filter(node -> isWide(node) && derive(node, any -> new Interval(0, 0)).isEmpty())
        .forEach(node -> seen.put(node, new Distribution()));
    graph.states().forEach(state -> seen.remove(state.current()));
    if (seen.isEmpty() || context.samples().isEmpty()) {
      return Map.of();
    }
    boolean onlyInputs = seen.keySet().stream().allMatch(node -> node.inputs().isEmpty());
    context.observe(
        onlyInputs ? new Graph(graph.inputs(), graph.inputs(), List.of()) : graph,
        (node, value) ->
            Optional.ofNullable(seen.get(node)).ifPresent(values -> values.add(value)));
    return seen;
  }
}
