package dev.tosail.internal.ethosu;

import com.google.common.collect.Lists;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Transpose;
import dev.tosail.spi.Rule;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The U55 transposes three axes of limited length. Vela emulates more only for small tensors, and
 * with a huge command stream. Each firing takes the first of these steps that applies:
 *
 * <ol>
 *   <li>Drop axes of size 1, and merge axes that stay neighbours.
 *   <li>Above rank 3, bring one axis after another to the front, each by a transpose of rank 3.
 *   <li>Cut an axis that is too long into pieces.
 * </ol>
 */
final class SplitTransposes implements Rule {
  private static final int NATIVE_RANK = 3;

  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    if (!(node.op() instanceof Transpose transpose)
        || node.shape().size() == 0
        || isNative(node.input(0).type(), transpose.order())) {
      return Optional.empty();
    }
    Node x = node.input(0);
    Permutation order = transpose.order();
    List<List<Integer>> runs = runs(x.shape(), order);
    if (runs.size() < order.rank() || order.isIdentity()) {
      return Optional.of(Formulas.reshape(b, merged(b, x, runs), node.shape()));
    }
    if (order.rank() > NATIVE_RANK) {
      return Optional.of(Formulas.reshape(b, axisByAxis(b, x, order), node.shape()));
    }
    int axis = x.shape().dims().indexOf(Collections.max(x.shape().dims()));
    return Optional.of(
        Pieces.map(
            b,
            x,
            axis,
            longestAxis(x.type()),
            order.positionOf(axis),
            piece -> b.add(transpose, piece)));
  }

  /** Whether the NPU takes a transpose as it is. Of int32 it only swaps two axes. */
  private static boolean isNative(TensorType type, Permutation order) {
    List<Integer> dims = type.shape().dims();
    boolean keepsUnitBatch =
        order.rank() == NATIVE_RANK + 1 && dims.get(0) == 1 && order.positionOf(0) == 0;
    return (order.rank() <= NATIVE_RANK || keepsUnitBatch)
        && dims.stream().allMatch(dim -> dim <= longestAxis(type))
        && (type.dtype() != DType.INT32 || order.then(order).isIdentity());
  }

  /** Int32 moves as four channels of int8. */
  private static int longestAxis(TensorType type) {
    return Limit.LONGEST_AXIS / (type.dtype() == DType.INT32 ? Integer.BYTES : 1);
  }

  /** The source axes longer than 1, in the result's order, grouped where they stay neighbours. */
  private static List<List<Integer>> runs(Shape shape, Permutation order) {
    List<List<Integer>> runs = new ArrayList<>();
    int previous = Integer.MAX_VALUE;
    for (int axis : order.axes()) {
      if (shape.dim(axis) > 1) {
        if (axis < previous || shape.size(previous + 1, axis) > 1) {
          runs.add(new ArrayList<>());
        }
        runs.get(runs.size() - 1).add(axis);
        previous = axis;
      }
    }
    return runs;
  }

  private static Node merged(Builder b, Node x, List<List<Integer>> runs) {
    List<List<Integer>> sources =
        runs.stream().sorted(Comparator.comparing(run -> run.get(0))).toList();
    Shape shape =
        new Shape(
            sources.stream()
                .map(run -> x.shape().size(run.get(0), Collections.max(run) + 1))
                .toList());
    Permutation order = new Permutation(runs.stream().map(sources::indexOf).toList());
    return Formulas.transpose(b, Formulas.reshape(b, x, shape), order);
  }

  /** The result's bytes, in whatever shape the last step leaves them. */
  private static Node axisByAxis(Builder b, Node x, Permutation order) {
    int rank = order.rank();
    // The axes at the result's end that are in ascending order get there without being moved.
    int moved = rank - 1;
    while (order.axes().get(moved - 1) < order.axes().get(moved)) {
      moved--;
    }
    Node result = x;
    Permutation reached = Permutation.identity(rank);
    for (int axis : Lists.reverse(order.axes().subList(0, moved))) {
      Shape shape = reached.apply(x.shape());
      int at = reached.positionOf(axis);
      Node three =
          Formulas.reshape(b, result, shape.size(0, at), shape.dim(at), shape.size(at + 1, rank));
      result = Formulas.transpose(b, three, Permutation.of(1, 0, 2));
      reached = reached.then(Permutation.moving(rank, at, 0));
    }
    return result;
  }
}
