package dev.tosail.internal.tuning;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Window;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.ops.tosa.Rescale;
import dev.tosail.ops.tosa.TosaFormulas;
import dev.tosail.spi.Rule;
import dev.tosail.spi.Target;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;

/**
 * The NPU reduces only the last axis, so for any other Vela transposes int32 data there and back. A
 * depthwise convolution of ones sums the codes where they lie:
 *
 * <pre>
 * rescale(sum(sum(widen(x), H), W))   becomes   rescale(depthwise(x, ones))
 * </pre>
 *
 * Axes that reach to the last one are merged into a single reduction instead.
 */
final class SumsByConvolution implements Rule {
  private static final int TALLEST_U55_KERNEL = 64;

  /** The sum of a longer column can overflow int16. */
  private static final int LONGEST_COLUMN = 128;

  private static final int LARGEST_KERNEL = 4096;

  /** Above this area, two thin kernels are faster than one: threefold at 7x7. */
  private static final int LARGEST_SINGLE_STEP = 16;

  private final int tallestKernel;

  SumsByConvolution(Target target) {
    tallestKernel = target.has("u55") ? TALLEST_U55_KERNEL : LONGEST_COLUMN;
  }

  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    if (!(node.op() instanceof Rescale last) || last.isPerChannel()) {
      return Optional.empty();
    }
    TreeSet<Integer> axes = new TreeSet<>();
    Node wide = node.input(0);
    for (;
        wide.op() instanceof IntegerReduce sum && sum.kind() == Reduce.Kind.SUM;
        wide = wide.input(0)) {
      axes.add(sum.axis());
    }
    if (axes.isEmpty()
        || !(wide.op() instanceof Rescale first)
        || first.isPerChannel()
        || first.factor(0) != 1
        || wide.input(0).type().dtype() != DType.INT8) {
      return Optional.empty();
    }
    Node x = wide.input(0);
    Shape shape = x.shape();
    int count = shape.size() / node.shape().size();
    if (shape.size(axes.first(), axes.last() + 1) != count) {
      return Optional.empty();
    }
    int rows = shape.size(0, axes.first());
    int channels = shape.size(axes.last() + 1, shape.rank());
    Optional<Node> sums;
    if (channels > 1) {
      int height = rows == 1 && axes.size() > 1 ? shape.dim(axes.first()) : 1;
      sums =
          windowSums(
              Formulas.reshape(b, x, 1, rows * height, count / height, channels),
              height,
              first.inputZeroPoint(),
              b);
    } else {
      sums =
          axes.size() == 1 || count > 1 << 16
              ? Optional.empty()
              : Optional.of(
                  b.add(
                      new IntegerReduce(Reduce.Kind.SUM, 3),
                      b.add(first, Formulas.reshape(b, x, 1, 1, rows, count))));
    }
    return sums.map(
        sum ->
            Formulas.reshape(
                b,
                b.addLike(
                    node.type(),
                    Rescale.by(
                        List.of(last.factor(0)),
                        sum.type().dtype(),
                        0,
                        last.to(),
                        last.outputZeroPoint()),
                    sum),
                node.shape()));
  }

  private Optional<Node> windowSums(Node x, int height, int zeroPoint, Builder b) {
    int width = x.shape().dim(2);
    if (height > tallestKernel || width > LARGEST_KERNEL) {
      return Optional.empty();
    }
    if (height == 1 || height * width <= LARGEST_SINGLE_STEP) {
      return Optional.of(TosaFormulas.windowSums(b, x, Window.of(height, width), zeroPoint));
    }
    // A column's sum fits int16 exactly.
    Node columns =
        b.add(
            Rescale.by(List.of(1.0), DType.INT32, 0, DType.INT16, 0),
            TosaFormulas.windowSums(b, x, Window.of(height, 1), zeroPoint));
    return Optional.of(TosaFormulas.windowSums(b, columns, Window.of(1, width), 0));
  }
}
