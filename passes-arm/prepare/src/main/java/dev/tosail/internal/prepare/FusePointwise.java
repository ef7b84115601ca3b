package dev.tosail.internal.prepare;

import com.google.auto.service.AutoService;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Bitwise;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Elu;
import dev.tosail.ops.LeakyRelu;
import dev.tosail.ops.Pointwise;
import dev.tosail.ops.PointwiseChain;
import dev.tosail.ops.Power;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Select;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Pass;
import dev.tosail.spi.PassContext;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.Stream;

/**
 * Makes one function of all the steps that depend on a single value, so that they are rounded once
 * and become one table:
 *
 * <pre>
 * x * tanh(log1p(exp(x)))   becomes   pointwise_chain(x)
 * </pre>
 *
 * A clamp at the start is left alone: it is free, and spares the range of the layer before it. So
 * is a test for equality, which holds only if both sides are rounded alike.
 */
@AutoService(Pass.class)
public final class FusePointwise implements Pass {
  /** Keeps the work linear in the graph. A longer chain becomes several. */
  private static final int MOST_STEPS = 64;

  /** Some segments of an int16 table, which cost a range next to nothing. */
  private static final double LOOSENING = 1 + 1.0 / 32;

  /** The steps that lead from a source to a node, operands first. */
  private record Path(Node source, List<Node> steps) {}

  @Override
  public String id() {
    return "fuse-pointwise";
  }

  @Override
  public Graph run(Graph graph, PassContext context) {
    Map<Node, Path> paths = paths(graph);
    Map<Node, Node> mapped = new HashMap<>();
    return context.rebuild(
        graph,
        (original, rebuilt, b) -> {
          Path path = paths.get(original);
          Node result =
              path == null || !isFloat(original) ? rebuilt : fuse(path, mapped, b).orElse(rebuilt);
          mapped.put(original, result);
          return result;
        });
  }

  private static Optional<Node> fuse(Path path, Map<Node, Node> mapped, Builder b) {
    Node source = path.source;
    PointwiseChain function = chain(path);
    if (source.op() instanceof Clamp clamp && !loosened(clamp, function).equals(clamp)) {
      Node free = source.input(0);
      return Optional.of(
          b.add(
              chain(new Path(free, Stream.concat(Stream.of(source), path.steps.stream()).toList())),
              b.at(source.origin())
                  .add(loosened(clamp, function), mapped.getOrDefault(free, free))));
    }
    return path.steps.size() < 2
        ? Optional.empty()
        : Optional.of(b.add(function, mapped.getOrDefault(source, source)));
  }

  /**
   * A bound that keeps a function from its pole, as in {@code log(clamp(x, min=1e-6))}, must be
   * part of the table, since rounding would take it onto the pole. The clamp in front then moves to
   * where the table is flat.
   */
  private static Clamp loosened(Clamp clamp, Pointwise function) {
    DoubleBinaryOperator bound =
        (given, outwards) -> {
          double looser = given * outwards < 0 ? 0 : given * LOOSENING;
          boolean isSteep = !(Math.abs(function.at(looser)) <= 2 * Math.abs(function.at(given)));
          return isSteep && Double.isFinite(function.at(given)) && function.at(given) != 0
              ? looser
              : given;
        };
    return new Clamp(bound.applyAsDouble(clamp.low(), -1), bound.applyAsDouble(clamp.high(), 1));
  }

  private static Map<Node, Path> paths(Graph graph) {
    Multiset<Node> readers = HashMultiset.create(graph.results());
    graph.nodes().forEach(node -> readers.addAll(node.inputs()));
    Map<Node, Path> paths = new HashMap<>();
    for (Node node : graph.nodes()) {
      if (!isStep(node)) {
        continue;
      }
      Set<Node> sources = new HashSet<>();
      Set<Node> steps = new LinkedHashSet<>();
      for (Node operand : node.inputs()) {
        if (Constants.scalar(operand).isEmpty()) {
          Path before = paths.getOrDefault(operand, new Path(operand, List.of()));
          sources.add(before.source);
          steps.addAll(before.steps);
        }
      }
      boolean leadingClamp =
          node.op() instanceof Clamp && steps.isEmpty() && readers.count(node.input(0)) == 1;
      if (sources.size() == 1
          && sources.stream().allMatch(FusePointwise::isFloat)
          && steps.size() < MOST_STEPS
          && !leadingClamp) {
        steps.add(node);
        paths.put(node, new Path(sources.iterator().next(), List.copyOf(steps)));
      }
    }
    return paths;
  }

  /** A plugin's function stays in sight of the plugin's own quantizers and passes. */
  private static boolean isStep(Node node) {
    Operator op = node.op();
    boolean stock =
        op instanceof Unary
            || op instanceof Clamp
            || op instanceof Elu
            || op instanceof LeakyRelu
            || op instanceof Power
            || op instanceof Binary
            || op instanceof Bitwise
            || op instanceof Select
            || (op instanceof Compare && (op != Compare.EQUAL || guardsReduction(node)));
    return stock && (isFloat(node) || node.type().dtype() == DType.BOOL);
  }

  /** Core ATen's logsumexp tests its maxima for infinity, which no rounding of them can equal. */
  private static boolean guardsReduction(Node test) {
    return test.input(0).op() == Unary.ABS
        && test.input(0).input(0).op() instanceof Reduce
        && Constants.scalar(test.input(1)).orElse(0) == Double.POSITIVE_INFINITY;
  }

  private static boolean isFloat(Node node) {
    return node.type().dtype() == DType.FLOAT32;
  }

  private static PointwiseChain chain(Path path) {
    List<Node> numbers =
        path.steps.stream()
            .flatMap(step -> step.inputs().stream())
            .filter(operand -> Constants.scalar(operand).isPresent())
            .distinct()
            .toList();
    List<Node> values =
        Stream.of(List.of(path.source), numbers, path.steps).flatMap(List::stream).toList();
    return new PointwiseChain(
        numbers.stream().map(number -> Constants.scalar(number).orElseThrow()).toList(),
        path.steps.stream()
            .map(
                step ->
                    new PointwiseChain.Link(
                        step.op(), step.inputs().stream().map(values::indexOf).toList()))
            .toList());
  }
}
