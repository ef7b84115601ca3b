package dev.tosail.internal.core;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Lists;
import dev.tosail.internal.core.Descent.Site;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Nested;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.spi.TosailException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleBiFunction;
import java.util.stream.IntStream;

/**
 * Checks on one sample that passes kept the value of every node.
 *
 * <p>Each original node is run on the values that its inputs really have in the final graph, and
 * compared with what it became. So errors do not add up from layer to layer, the tolerance can be
 * tight, and a mismatch names the layer that went wrong.
 */
public final class ValueCheck {
  private ValueCheck() {}

  /**
   * How far a value may move. Integers that are not quantized may not move at all.
   *
   * @param steps given a node and its operands: for a quantized result, in steps of its scale; for
   *     a dequantize, in steps of its operand's
   * @param relative for floats, as a share of the largest magnitude in the tensor
   */
  public record Tolerance(ToDoubleBiFunction<Node, List<Tensor>> steps, double relative) {}

  /**
   * A node whose value moved too far, and the element that moved furthest.
   *
   * @param node the node before the passes
   * @param error how far it moved
   * @param allowed how far it may move
   * @param unit what both are measured in, worded to follow the number
   * @param index the element's place in row-major order
   * @param expected the element that the node computes, as it is stored
   * @param actual the element that its replacement computes, as it is stored
   */
  public record Mismatch(
      Node node,
      double error,
      double allowed,
      String unit,
      int index,
      double expected,
      double actual) {}

  /**
   * The nodes that did not keep their values, the first to diverge first.
   *
   * <p>Where a pass built a graph by hand, only the results of that graph can be compared. The
   * passes before and after it are then checked on their own, so a mismatch may name a node of a
   * graph in between.
   *
   * @param sources values for {@link Graph#sources}
   */
  public static List<Mismatch> compare(Stretch stretch, List<Tensor> sources, Tolerance tolerance) {
    List<TensorType> types = Node.typesOf(stretch.before().sources());
    checkArgument(
        sources.stream().map(Tensor::type).toList().equals(types),
        "the graph takes %s, not %s",
        types,
        sources);
    return compareInParts(stretch.lineage(), sources, tolerance);
  }

  private static List<Mismatch> compareInParts(
      List<Sweep> lineage, List<Tensor> sources, Tolerance tolerance) {
    List<Mismatch> mismatches = new ArrayList<>();
    for (int start = 0, end = 1; end <= lineage.size(); end++) {
      if (end == lineage.size() || lineage.get(end - 1).isByHand() || lineage.get(end).isByHand()) {
        mismatches.addAll(compare(lineage.subList(start, end), sources, tolerance));
        start = end;
      }
    }
    return mismatches;
  }

  private static List<Mismatch> compare(
      List<Sweep> sweeps, List<Tensor> sources, Tolerance tolerance) {
    Graph before = sweeps.get(0).from();
    Graph after = sweeps.get(sweeps.size() - 1).to();
    Descent descent = new Descent(sweeps, sources);
    List<Mismatch> mismatches = new ArrayList<>();
    for (int i = 0; i < before.nodes().size(); i++) {
      Node node = before.nodes().get(i);
      Site site = descent.follow(node);
      List<Site> inputs = node.inputs().stream().map(descent::follow).toList();
      boolean sameInputs = descent.inputs(site).equals(inputs);
      if (sameInputs
          && node.op() instanceof Nested op
          && site.node().op().equals(descent.withLastBodies(op))) {
        List<Tensor> entry =
            op.passed(inputs).stream().map(in -> descent.value(in).get(0)).toList();
        for (Graph body : op.bodies()) {
          mismatches.addAll(compareBody(descent.lineage(body), entry, tolerance));
        }
      } else if (!sameInputs || !site.node().op().equals(node.op())) {
        List<Tensor> expected =
            i < sources.size() ? List.of(sources.get(i)) : descent.evaluate(node, inputs);
        mismatches.addAll(compare(node, expected, site, descent, tolerance));
      }
    }
    List<Node> oldResults = before.results();
    List<Node> newResults = after.results();
    for (int i = 0; i < oldResults.size(); i++) {
      Site followed = descent.follow(oldResults.get(i));
      Site actual = descent.inLastGraph(newResults.get(i));
      if (!followed.equals(actual)) {
        mismatches.addAll(
            compare(oldResults.get(i), descent.value(followed), actual, descent, tolerance));
      }
    }
    return mismatches;
  }

  private static List<Mismatch> compareBody(
      List<Sweep> lineage, List<Tensor> entry, Tolerance tolerance) {
    try {
      return compareInParts(lineage, entry, tolerance);
    } catch (TosailException e) {
      // The sample may not take this body. If it does, the graph around it fails likewise.
      return List.of();
    }
  }

  private static List<Mismatch> compare(
      Node node, List<Tensor> expected, Site site, Descent descent, Tolerance tolerance) {
    List<Tensor> actual = descent.value(site);
    List<Tensor> operands =
        Lists.transform(node.inputs(), input -> descent.value(descent.follow(input)).get(0));
    double steps = tolerance.steps().applyAsDouble(node, operands);
    return IntStream.range(0, expected.size())
        .mapToObj(
            i ->
                new Comparison(node, expected.get(i), actual.get(i))
                    .mismatch(steps, tolerance.relative(), operands))
        .flatMap(Optional::stream)
        .toList();
  }
}
