package dev.tosail.internal.prepare;

import com.google.common.collect.Lists;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Elementwise;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Slice;
import dev.tosail.ops.Transpose;
import dev.tosail.spi.Rule;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;

/**
 * Brings an operator with more axes than TOSA has within them, by merging those that it treats
 * alike.
 */
final class MergeAxes implements Rule {
  private static final int HIGHEST_RANK = 6;

  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    if (node.types().size() > 1
        || node.inputs().isEmpty()
        || node.shape().rank() <= HIGHEST_RANK
        || node.inputs().stream().anyMatch(x -> x.type().isQuantized())
        || node.type().isQuantized()) {
      return Optional.empty();
    }
    return merged(node, b).map(result -> Formulas.reshape(b, result, node.shape()));
  }

  private static Optional<Node> merged(Node node, Builder b) {
    Operator op = node.op();
    Node x = node.input(0);
    int rank = node.shape().rank();
    if (op instanceof Elementwise
        && node.inputs().stream().allMatch(y -> y.shape().rank() == rank)) {
      return runs(
              node.shape(),
              (axis, next) ->
                  node.inputs().stream()
                      .allMatch(y -> (y.shape().dim(axis) == 1) == (y.shape().dim(next) == 1)))
          .map(runs -> b.add(op, node.inputs().stream().map(y -> runs.merge(b, y)).toList()));
    }
    if (op instanceof Reduce reduce) {
      return runs(
              x.shape(),
              (axis, next) -> reduce.axes().contains(axis) == reduce.axes().contains(next))
          .map(
              runs ->
                  b.add(new Reduce(reduce.kind(), runs.among(reduce.axes())), runs.merge(b, x)));
    }
    if (op instanceof Transpose transpose) {
      List<Integer> order =
          transpose.order().axes().stream().filter(axis -> x.shape().dim(axis) != 1).toList();
      return runs(x.shape(), (axis, next) -> order.indexOf(next) == order.indexOf(axis) + 1)
          .map(runs -> b.add(new Transpose(new Permutation(runs.among(order))), runs.merge(b, x)));
    }
    if (op instanceof Slice slice) {
      return runs(x.shape(), (axis, next) -> slice.shape().dim(next) == x.shape().dim(next))
          .map(
              runs ->
                  b.add(
                      new Slice(runs.corner(slice.start(), x.shape()), runs.merge(slice.shape())),
                      runs.merge(b, x)));
    }
    return Optional.empty();
  }

  /** Axes of size 1 are in no run. Empty if too many runs remain. */
  private static Optional<Runs> runs(Shape shape, BiPredicate<Integer, Integer> continues) {
    List<List<Integer>> runs = new ArrayList<>();
    int previous = -1;
    for (int axis = 0; axis < shape.rank(); axis++) {
      if (shape.dim(axis) != 1) {
        if (previous < 0 || !continues.test(previous, axis)) {
          runs.add(new ArrayList<>());
        }
        runs.get(runs.size() - 1).add(axis);
        previous = axis;
      }
    }
    return Optional.of(new Runs(runs)).filter(found -> runs.size() <= HIGHEST_RANK);
  }

  /** Groups of axes, each of which becomes one. */
  private record Runs(List<List<Integer>> groups) {
    Shape merge(Shape shape) {
      return new Shape(
          groups.stream().map(run -> shape.size(run.get(0), Collections.max(run) + 1)).toList());
    }

    Node merge(Builder b, Node x) {
      return Formulas.reshape(b, x, merge(x.shape()));
    }

    /** The runs that some axes begin, in their order. */
    List<Integer> among(List<Integer> axes) {
      List<Integer> firsts = Lists.transform(groups, run -> run.get(0));
      return axes.stream().filter(firsts::contains).map(firsts::indexOf).toList();
    }

    /** A slice's start, if it cuts only the first axis of each run. */
    List<Integer> corner(List<Integer> start, Shape whole) {
      return groups.stream()
          .map(run -> start.get(run.get(0)) * whole.size(run.get(0) + 1, Collections.max(run) + 1))
          .toList();
    }
  }
}
