package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Window;
import dev.tosail.ops.tosa.AvgPool2d;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.ops.tosa.MaxPool2d;
import dev.tosail.ops.tosa.TosaFormulas;

/** Lowers pools and reductions. */
final class Pools {
  private Pools() {}

  static Node max(Node node, Window window, Builder b) {
    for (int axis = 0; axis < window.rank(); axis++) {
      if (window.dilation().get(axis) > 1) {
        throw new Refusal("TOSA has no dilated pool", "Use a pool without dilation");
      }
      if (Math.max(window.padBefore().get(axis), window.padAfter().get(axis))
          >= window.kernel().get(axis)) {
        throw new Refusal("its padding is as large as its kernel", "Use less padding");
      }
    }
    return ChannelsLast.slide(
        node.input(0),
        window,
        b,
        (x, exact) -> new Codes(b).requantize(b.add(new MaxPool2d(exact), x), node.type()));
  }

  /**
   * Means lie closer together than their operands, so they deserve a finer scale than TOSA's pool
   * gives them. A depthwise convolution of ones keeps the sums until the one rescale. Only where
   * padding makes the divisor vary is the pool itself used.
   */
  static Node average(Node node, Window window, Builder b) {
    Codes codes = new Codes(b);
    return ChannelsLast.slide(
        node.input(0),
        window,
        b,
        (x, exact) -> {
          int zeroPoint = x.type().zeroPoint();
          if (exact.isPadded()) {
            return codes.requantize(
                b.addLike(x.type(), new AvgPool2d(exact, zeroPoint, zeroPoint), x), node.type());
          }
          return codes.rescale(
              TosaFormulas.windowSums(b, x, exact, zeroPoint),
              x.type().scale() / exact.area() / node.type().scale(),
              node.type());
        });
  }

  /**
   * One TOSA reduction for each axis works in any layout. Tuning merges them once the layout is
   * known.
   */
  static Node reduce(Node node, Reduce reduce, Builder b) {
    Codes codes = new Codes(b);
    Node x = node.input(0);
    boolean sums = reduce.kind() == Reduce.Kind.SUM || reduce.kind() == Reduce.Kind.MEAN;
    long count = x.shape().size() / Math.max(node.shape().size(), 1);
    if (sums && count << x.type().dtype().bits() > 1L << 30) {
      throw new Refusal("a sum of " + count + " values can overflow int32", "Reduce in two steps");
    }
    Node result = sums ? codes.widen(x, 1) : x;
    for (int axis : reduce.axes()) {
      if (x.shape().dim(axis) > 1) {
        result = b.add(new IntegerReduce(sums ? Reduce.Kind.SUM : reduce.kind(), axis), result);
      }
    }
    long divisor = reduce.kind() == Reduce.Kind.MEAN ? count : 1;
    return sums
        ? codes.rescale(
            result, x.type().scale() / (double) divisor / node.type().scale(), node.type())
        : codes.requantize(result, node.type());
  }
}
