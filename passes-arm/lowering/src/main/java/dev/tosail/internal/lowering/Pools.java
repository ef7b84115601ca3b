package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Window;
import dev.tosail.ops.tosa.AvgPool2d;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.ops.tosa.MaxPool2d;
import dev.tosail.ops.tosa.Mul;
import dev.tosail.ops.tosa.TosaFormulas;
import dev.tosail.spi.Target;
import java.util.Collections;
import java.util.stream.IntStream;

/** Lowers pools and reductions. */
final class Pools {
  private static final int RECIPROCAL_BITS = 30;

  /** The fraction bits of a mean, which leave int32 room for a difference of two int8 codes. */
  private static final int MEAN_BITS = 22;

  private static final int WIDEST_PADDED_ON_U55 = 8;

  private Pools() {}

  static Node max(Node node, Window window, Builder b) {
    return ChannelsLast.slide(
        node.input(0),
        window,
        b,
        (x, exact) -> new Codes(b).requantize(maxima(x, exact, b), node.type()));
  }

  /** The maximum of each window over NHWC. */
  static Node maxima(Node x, Window exact, Builder b) {
    return suitsTosa(exact) ? b.add(new MaxPool2d(exact), x) : DilatedPools.max(b, x, exact);
  }

  private static boolean suitsTosa(Window window) {
    return IntStream.range(0, window.rank())
        .allMatch(
            axis ->
                window.dilation().get(axis) == 1
                    && Math.max(window.padBefore().get(axis), window.padAfter().get(axis))
                        < window.kernel().get(axis));
  }

  /**
   * Means lie closer together than their operands, so they deserve a finer scale than TOSA's pool
   * gives them. A depthwise convolution of ones keeps the sums until the one rescale. Where padding
   * makes the divisor vary, the pool itself serves a result whose steps are no finer, if the NPU
   * has it in that size.
   */
  static Node average(Node node, Window window, Builder b, Target target) {
    Codes codes = new Codes(b);
    return ChannelsLast.slide(
        node.input(0),
        window,
        b,
        (x, exact) -> {
          int zeroPoint = x.type().zeroPoint();
          boolean tooLarge =
              target.has("u55")
                  && x.type().dtype() == DType.INT8
                  && Collections.max(exact.kernel()) > WIDEST_PADDED_ON_U55;
          if (exact.isPadded() && (tooLarge || node.type().scale() < x.type().scale())) {
            return paddedAverage(x, exact, node.type(), b);
          }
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

  /** Multiplies each sum by the reciprocal of its own count, and keeps the fraction bits. */
  private static Node paddedAverage(Node x, Window window, TensorType like, Builder b) {
    Node sums = TosaFormulas.windowSums(b, x, window, x.type().zeroPoint());
    if (sums.type().dtype() != DType.INT32) {
      throw new Refusal(
          "its padding does not count, and its int16 operand has a coarser scale than its result",
          "Give both the same scale");
    }
    Shape positions = sums.shape().with(0, 1).with(3, 1);
    int[] reciprocals = new int[positions.size()];
    for (int i = 0; i < reciprocals.length; i++) {
      int count =
          covered(window, 0, i / positions.dim(2), x.shape().dim(1))
              * covered(window, 1, i % positions.dim(2), x.shape().dim(2));
      reciprocals[i] = (int) Math.round(Math.scalb(1.0 / count, RECIPROCAL_BITS));
    }
    Node means =
        b.add(
            new Mul(RECIPROCAL_BITS - MEAN_BITS),
            sums,
            b.constant(Tensor.ofInts(TensorType.of(DType.INT32, positions), reciprocals)));
    return new Codes(b)
        .rescale(means, Math.scalb(x.type().scale() / like.scale(), -MEAN_BITS), like);
  }

  /** How many elements of an axis lie under the kernel at one of its positions. */
  private static int covered(Window window, int axis, int position, int size) {
    int start = position * window.stride().get(axis) - window.padBefore().get(axis);
    return Math.min(start + window.kernel().get(axis), size) - Math.max(start, 0);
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
