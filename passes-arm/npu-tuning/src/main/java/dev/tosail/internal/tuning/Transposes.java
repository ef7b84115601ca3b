package dev.tosail.internal.tuning;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.AxisRuns;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Transpose;
import dev.tosail.ops.Window;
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
 * that move together are merged. The U85 mostly transposes {@linkplain WrittenTransposes as it
 * writes} a result. Otherwise it is slow if the old last axis is very long, or the new one short.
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
    boolean whole = WrittenTransposes.isNative(transpose.order(), x.shape());
    // A reshape of what has other readers is a copy.
    if (whole && !b.hasOneUse(x)) {
      return Optional.empty();
    }
    if (whole && engine == Engine.U85) {
      if (WrittenTransposes.isFasterApart(x, transpose.order())) {
        return matrices(transpose.order(), x.shape())
            .filter(shape -> shape.dim(0) == 1 && shape.dim(2) == x.shape().dim(-1))
            .map(shape -> Formulas.reshape(b, apart(x, shape, b), node.shape()));
      }
      if (WrittenTransposes.isWritten(x)) {
        return Optional.empty();
      }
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
    int longest = longest(rows);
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
    return Optional.of(inPieces(x, rows, piece, b));
  }

  /** Vela does not let a layer take in a transpose that reads its result in another shape. */
  private static Node apart(Node x, Shape matrix, Builder b) {
    int rows = matrix.dim(1);
    int columns = matrix.dim(2);
    int piece = Engine.largestDivisor(columns, Math.min(columns / 2, longest(rows) / 4));
    return piece < Engine.LANES / 2
        ? Formulas.transpose(b, Formulas.reshape(b, x, rows, columns), Permutation.of(1, 0))
        : inPieces(x, rows, piece, b);
  }

  private static Node inPieces(Node x, int rows, int piece, Builder b) {
    int pieces = x.shape().size() / rows / piece;
    return Formulas.transpose(
        b, Formulas.reshape(b, x, rows, pieces, piece), Permutation.of(1, 2, 0));
  }

  private static int longest(int rows) {
    return LONG * Engine.LANES * Engine.groups(rows, Engine.LANES);
  }
}
