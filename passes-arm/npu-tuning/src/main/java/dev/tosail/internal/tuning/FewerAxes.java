package dev.tosail.internal.tuning;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reshape;
import dev.tosail.ops.Slice;
import dev.tosail.ops.Transpose;
import dev.tosail.spi.Rule;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The NPU has three axes. Vela copies a slice with more of them piece by piece, and takes a
 * transpose apart into many. Most have axes of size 1, or neighbours that move as one.
 */
final class FewerAxes {
  static final List<Rule> RULES = List.of(FewerAxes::transpose, FewerAxes::slice);
  private static final int HIGHEST_RANK = 4;

  private FewerAxes() {}

  private static Optional<Node> transpose(Node node, Builder b) {
    if (!(node.op() instanceof Transpose transpose) || node.shape().rank() <= HIGHEST_RANK) {
      return Optional.empty();
    }
    Shape shape = node.input(0).shape();
    List<Integer> moved =
        transpose.order().axes().stream().filter(axis -> shape.dim(axis) > 1).toList();
    List<Integer> lying = moved.stream().sorted().toList();
    List<Integer> firsts =
        IntStream.range(0, moved.size())
            .filter(
                i -> i == 0 || lying.indexOf(moved.get(i)) != lying.indexOf(moved.get(i - 1)) + 1)
            .mapToObj(moved::get)
            .toList();
    if (firsts.size() == shape.rank()) {
      return Optional.empty();
    }
    List<Integer> starts = firsts.stream().sorted().toList();
    Node flat = Formulas.reshape(b, node.input(0), merged(shape, starts));
    Node turned =
        Formulas.transpose(b, flat, new Permutation(firsts.stream().map(starts::indexOf).toList()));
    return Optional.of(b.addLike(node.type(), new Reshape(node.shape()), turned));
  }

  /** An axis that is taken whole joins the one before it. */
  private static Optional<Node> slice(Node node, Builder b) {
    if (!(node.op() instanceof Slice slice) || node.shape().rank() <= HIGHEST_RANK) {
      return Optional.empty();
    }
    Shape shape = node.input(0).shape();
    List<Integer> starts =
        IntStream.range(0, shape.rank())
            .filter(axis -> axis == 0 || node.shape().dim(axis) < shape.dim(axis))
            .boxed()
            .toList();
    if (starts.size() == shape.rank() || node.shape().size() == 0) {
      return Optional.empty();
    }
    Shape flat = merged(shape, starts);
    List<Integer> start =
        IntStream.range(0, starts.size())
            .mapToObj(
                i -> slice.start().get(starts.get(i)) * (flat.dim(i) / shape.dim(starts.get(i))))
            .toList();
    Node part =
        b.add(
            new Slice(start, merged(node.shape(), starts)),
            Formulas.reshape(b, node.input(0), flat));
    return Optional.of(b.addLike(node.type(), new Reshape(node.shape()), part));
  }

  /** One axis from each start to the next. */
  private static Shape merged(Shape shape, List<Integer> starts) {
    return new Shape(
        IntStream.range(0, starts.size())
            .mapToObj(
                i ->
                    shape.size(
                        starts.get(i), i + 1 < starts.size() ? starts.get(i + 1) : shape.rank()))
            .toList());
  }
}
