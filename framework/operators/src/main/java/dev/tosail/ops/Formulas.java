package dev.tosail.ops;

import com.google.common.primitives.Ints;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Builds common nodes, and leaves out those that would do nothing. */
public final class Formulas {
  private Formulas() {}

  /** A node in another shape. */
  public static Node reshape(Builder b, Node x, Shape shape) {
    return x.shape().equals(shape) ? x : b.add(new Reshape(shape), x);
  }

  /** A node in another shape. */
  public static Node reshape(Builder b, Node x, int... dims) {
    return reshape(b, x, Shape.of(dims));
  }

  /** A node in another axis order. */
  public static Node transpose(Builder b, Node x, Permutation order) {
    return order.isIdentity() ? x : b.add(new Transpose(order), x);
  }

  /** A stretch of one axis. */
  public static Node slice(Builder b, Node x, int axis, int start, int length) {
    if (start == 0 && length == x.shape().dim(axis)) {
      return x;
    }
    Shape shape = x.shape().with(axis, length);
    List<Integer> starts = new ArrayList<>(Collections.nCopies(shape.rank(), 0));
    starts.set(axis, start);
    return b.add(new Slice(starts, shape), x);
  }

  /** Nodes joined along an axis. */
  public static Node concat(Builder b, List<Node> parts, int axis) {
    return parts.size() == 1 ? parts.get(0) : b.add(new Concat(axis), parts);
  }

  /** A node surrounded by a stored element, which is a code if the node is quantized. */
  public static Node pad(
      Builder b, Node x, List<Integer> before, List<Integer> after, double element) {
    Pad pad = new Pad(before, after);
    return IntStream.range(0, before.size()).noneMatch(pad::pads)
        ? x
        : b.add(pad, x, b.constant(Tensor.filled(x.type().withShape(Shape.of(1)), element)));
  }

  /** A constant of one element, with the element kind and rank of a node, and no quantization. */
  public static Node scalar(Builder b, Node like, double value) {
    return b.constant(
        Tensor.filled(TensorType.of(like.type().dtype(), Shape.ones(like.shape().rank())), value));
  }

  /** An elementwise operator on two nodes, the lower-ranked of which gains leading axes. */
  public static Node binary(Builder b, Elementwise op, Node x, Node y) {
    int rank = Math.max(x.shape().rank(), y.shape().rank());
    return b.add(op, withRank(b, x, rank), withRank(b, y, rank));
  }

  /** An elementwise operator on a node and a number. */
  public static Node binary(Builder b, Elementwise op, Node x, double y) {
    return b.add(op, x, scalar(b, x, y));
  }

  /** A node with leading axes of size 1, up to a rank. */
  public static Node withRank(Builder b, Node x, int rank) {
    return reshape(
        b, x, x.shape().replace(0, 0, Ints.toArray(Shape.ones(rank - x.shape().rank()).dims())));
  }

  /** Whether a node is a constant whose every element stands for one value. */
  public static boolean isFilledWith(Node x, float value) {
    return x.constant()
        .map(tensor -> tensor.dequantize().borrowFloats())
        .filter(values -> IntStream.range(0, values.length).allMatch(i -> values[i] == value))
        .isPresent();
  }

  /** Matrices with all their leading axes as one. */
  public static Node batched(Builder b, Node x) {
    Shape shape = x.shape();
    return reshape(b, x, shape.size(0, shape.rank() - 2), shape.dim(-2), shape.dim(-1));
  }

  /** A node repeated to fill a shape. */
  public static Node broadcast(Builder b, Node x, Shape shape) {
    Node aligned = withRank(b, x, shape.rank());
    List<Integer> multiples =
        IntStream.range(0, shape.rank())
            .mapToObj(axis -> aligned.shape().dim(axis) == 1 ? shape.dim(axis) : 1)
            .toList();
    return aligned.shape().equals(shape) ? aligned : b.add(new Tile(multiples), aligned);
  }

  /** Whether a node only repeats axes of size 1, as an elementwise reader would by itself. */
  public static boolean isBroadcast(Node node) {
    return node.op() instanceof Tile tile
        && IntStream.range(0, node.shape().rank())
            .allMatch(
                axis -> tile.multiples().get(axis) == 1 || node.input(0).shape().dim(axis) == 1);
  }

  /** A node's values as another element kind. */
  public static Node cast(Builder b, Node x, DType to) {
    return x.type().dtype() == to ? x : b.add(new Cast(to), x);
  }
}
