package dev.tosail.internal.tuning;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.AxisRuns;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reshape;
import dev.tosail.ops.Slice;
import dev.tosail.ops.Transpose;
import dev.tosail.ops.Window;
import dev.tosail.ops.tosa.CodeOp;
import dev.tosail.ops.tosa.GatherRows;
import dev.tosail.spi.Rule;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * Gives each transpose the form that its NPU runs fastest. Both take one with more than three axes
 * apart into many, and the U55 needs two passes unless just two axes change places, so neighbours
 * that move together are merged. The U85 transposes for nothing as it writes a result. Otherwise it
 * is slow if the old last axis is very long, or the new one short.
 */
final class Transposes implements Rule {

  /** The most channels that a convolution writes as fast as it reads them. */
  private static final int WIDEST_PICK = 32;

  private static final int FEWEST_PICKED_PIXELS = 12;

  /** A last axis counts as long from this many times the lanes of the axis before it. */
  private static final int LONG = 12;

  private final Engine engine;

  Transposes(Engine engine) {
    this.engine = engine;
  }

  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    if (!(node.op() instanceof Transpose transpose) || !AxisRuns.suits(node)) {
      return Optional.empty();
    }
    Node x = node.input(0);
    boolean whole = isNative(transpose.order(), x.shape());

    // A reshape of what has other readers is a copy.
    if (whole && (!b.hasOneUse(x) || (engine == Engine.U85 && isWritten(x)))) {
      return Optional.empty();
    }
    AxisRuns runs = AxisRuns.fewest(node).orElseThrow();
    Shape merged = runs.merge(x.shape());
    if (engine == Engine.U85) {
      Optional<Node> faster =
          matrices(transpose.order(), x.shape())
              .flatMap(shape -> swap(x, shape, b))
              .map(swapped -> Formulas.reshape(b, swapped, node.shape()));
      if (faster.isPresent() || whole) {
        return faster;
      }
    }
    boolean single = whole && transpose.order().then(transpose.order()).isIdentity();
    return single
            || merged.rank() == x.shape().rank()
            || (whole && Collections.max(merged.dims()) > Engine.LONGEST_AXIS)
        ? Optional.empty()
        : Optional.of(runs.compute(node, b));
  }

  private static boolean isNative(Permutation order, Shape shape) {
    return order.rank() < 4 || (order.rank() == 4 && shape.dim(0) == 1 && order.positionOf(0) == 0);
  }

  private static boolean isWritten(Node x) {
    return x.op() instanceof Slice || (x.op() instanceof CodeOp && !(x.op() instanceof GatherRows));
  }

  /** Brings a transpose next to the operation that can take it in. */
  static Optional<Node> beforeReshape(Node node, Builder b) {
    if (!(node.op() instanceof Transpose transpose
        && node.input(0).op() instanceof Reshape reshape)) {
      return Optional.empty();
    }
    Node written = node.input(0).input(0);
    if (!isWritten(written) || !b.hasOneUse(written) || !b.hasOneUse(node.input(0))) {
      return Optional.empty();
    }
    return reshape
        .reorder(List.of(written.type()), transpose.order())
        .flatMap(how -> how.operandOrders().get(0))
        .filter(order -> isNative(order, written.shape()))
        .map(order -> Formulas.reshape(b, Formulas.transpose(b, written, order), node.shape()));
  }

  /** The operand as a batch of matrices, if that is what is transposed. */
  private static Optional<Shape> matrices(Permutation order, Shape shape) {
    List<Integer> moved = order.axes().stream().filter(axis -> shape.dim(axis) > 1).toList();
    List<Integer> lying = moved.stream().sorted().toList();
    OptionalInt firstMoved =
        IntStream.range(0, moved.size())
            .filter(i -> !moved.get(i).equals(lying.get(i)))
            .findFirst();
    if (firstMoved.isEmpty()) {
      return Optional.empty();
    }
    int first = firstMoved.getAsInt();
    int rows = lying.get(first);
    int columns = moved.get(first);
    List<Integer> swapped = new ArrayList<>(lying);
    Collections.rotate(swapped.subList(first, lying.size()), first - lying.indexOf(columns));
    return swapped.equals(moved)
        ? Optional.of(
            Shape.of(
                shape.size(0, rows), shape.size(rows, columns), shape.size(columns, shape.rank())))
        : Optional.empty();
  }

  private static Optional<Node> swap(Node x, Shape matrices, Builder b) {
    int rows = matrices.dim(1);
    int columns = matrices.dim(2);
    int group = Engine.largestDivisor(columns, WIDEST_PICK / rows);
    int longest = LONG * Engine.LANES * Engine.groups(rows, Engine.LANES);
    if (group > 1
        && columns >= (2 * rows <= Engine.LANES ? FEWEST_PICKED_PIXELS : longest)
        && columns / group <= Engine.LONGEST_AXIS
        && (x.type().dtype() == DType.INT8 || x.type().dtype() == DType.INT16)) {
      // The kernel spans the rows, and makes channels of a group of columns.
      return Optional.of(
          Picks.convolve(
              Formulas.reshape(b, x, matrices.replace(2, 3, columns / group, group)),
              Window.of(rows, 1),
              0,
              channel -> channel % rows * group + channel / rows,
              b));
    }
    int piece = Engine.largestDivisor(columns, longest / 4);
    if (matrices.dim(0) > 1 || x.shape().dim(-1) <= longest || piece < Engine.LANES / 2) {
      return Optional.empty();
    }
    return Optional.of(
        Formulas.transpose(
            b, Formulas.reshape(b, x, rows, columns / piece, piece), Permutation.of(1, 2, 0)));
  }
}
