package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.AveragePool;
import dev.tosail.ops.Convolution;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Linear;
import dev.tosail.ops.MatMul;
import dev.tosail.ops.MaxPool;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Window;
import dev.tosail.ops.tosa.AvgPool2d;
import dev.tosail.ops.tosa.Conv2d;
import dev.tosail.ops.tosa.DepthwiseConv2d;
import dev.tosail.ops.tosa.FloatMatMul;
import dev.tosail.ops.tosa.FloatReduce;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Lowers convolutions, pools, products and reductions in floats. */
final class FloatLayers {
  private static final Permutation TO_OHWI = Permutation.of(0, 2, 3, 1);
  private static final Permutation TO_HWCM = Permutation.of(2, 3, 0, 1);

  private FloatLayers() {}

  /** The layers that TOSA runs in either width, with sums of 32 bits. */
  static Optional<Node> inEitherWidth(Node node, Builder b) {
    Node x = node.input(0);
    if (node.op() instanceof MatMul product) {
      Real sums =
          new Real(
              b,
              b.add(new FloatMatMul(), Formulas.batched(b, x), Formulas.batched(b, node.input(1))));
      return Optional.of(
          Formulas.reshape(
              b, sums.times(product.factor()).as(node.type().dtype()).node(), node.shape()));
    }
    if (node.op() instanceof Convolution conv) {
      return Optional.of(
          ChannelsLast.slide(
              x,
              conv.window(),
              b,
              (last, window) -> convolve(node, last, window, conv.groups(), b)));
    }
    if (node.op() instanceof Linear) {
      Shape shape = x.shape();
      Node rows = Formulas.reshape(b, x, 1, 1, shape.size(0, shape.rank() - 1), shape.dim(-1));
      return Optional.of(
          Formulas.reshape(b, convolve(node, rows, Window.of(1, 1), 1, b), node.shape()));
    }
    Optional<Reduce> mean =
        node.op() instanceof AveragePool pool ? asMean(pool.window(), x.shape()) : Optional.empty();
    if (mean.isPresent()) {
      return Optional.of(b.add(mean.get(), x));
    }
    if (node.op() instanceof MaxPool pool) {
      return Optional.of(
          ChannelsLast.slide(x, pool.window(), b, (last, window) -> Pools.maxima(last, window, b)));
    }
    return node.op() instanceof AveragePool pool
        ? Optional.of(
            ChannelsLast.slide(
                x, pool.window(), b, (last, window) -> b.add(new AvgPool2d(window, 0, 0), last)))
        : Optional.empty();
  }

  /** A pool over whole axes is a mean, which needs no transposes. */
  private static Optional<Reduce> asMean(Window window, Shape input) {
    List<Integer> axes =
        IntStream.range(2, input.rank())
            .filter(axis -> window.kernel().get(axis - 2) > 1)
            .boxed()
            .toList();
    boolean whole =
        IntStream.range(0, window.rank())
            .allMatch(
                axis ->
                    window.kernel().get(axis) == input.dim(axis + 2)
                        || (window.kernel().get(axis) == 1 && window.stride().get(axis) == 1));
    return whole && !window.isPadded()
        ? Optional.of(new Reduce(Reduce.Kind.MEAN, axes))
        : Optional.empty();
  }

  private static Node convolve(Node node, Node x, Window window, int groups, Builder b) {
    int inputs = x.shape().dim(3) / groups;
    int outputs = node.input(1).shape().dim(0) / groups;
    Shape kernel = new Shape(window.kernel());
    if (inputs == 1 && groups > 1) {
      Node weights = Formulas.reshape(b, node.input(1), kernel.replace(0, 0, groups, outputs));
      return b.add(
          new DepthwiseConv2d(window, 0),
          x,
          Formulas.transpose(b, weights, TO_HWCM),
          node.input(2));
    }
    Node weights =
        Formulas.transpose(
            b,
            Formulas.reshape(b, node.input(1), kernel.replace(0, 0, groups * outputs, inputs)),
            TO_OHWI);
    IntFunction<Node> group =
        index ->
            b.add(
                new Conv2d(window, 0),
                Formulas.slice(b, x, 3, index * inputs, inputs),
                Formulas.slice(b, weights, 0, index * outputs, outputs),
                Formulas.slice(b, node.input(2), 0, index * outputs, outputs));
    return Formulas.concat(b, IntStream.range(0, groups).mapToObj(group).toList(), 3);
  }

  static Real reduce(Real x, Reduce reduce) {
    boolean mean = reduce.kind() == Reduce.Kind.MEAN;
    Real result = x;
    double count = 1;
    for (int axis : reduce.axes()) {
      int size = x.node().shape().dim(axis);
      count *= size;
      if (size > 1) {
        result = result.then(new FloatReduce(mean ? Reduce.Kind.SUM : reduce.kind(), axis));
      }
    }
    return mean ? result.times(1 / count) : result;
  }
}
