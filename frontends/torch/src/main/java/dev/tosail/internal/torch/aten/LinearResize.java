package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Composite;
import dev.tosail.ops.Convolution;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Resize;
import dev.tosail.ops.Weighted;
import dev.tosail.ops.Window;
import dev.tosail.spi.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A resize that blends the two nearest pixels on each axis. Where the shares recur, as in a
 * doubling, each phase is a depthwise convolution. Otherwise each axis is multiplied by a banded
 * matrix, which needs transposes.
 */
public record LinearResize(List<Axis> axes) implements Composite {
  /** Each phase is an operation of its own. */
  private static final int MOST_PHASES = 16;

  /** A distance, in pixels, that only rounding explains. */
  private static final double NEGLIGIBLE = 1e-6;

  /**
   * Result {@code i} of {@code count} lies at {@code start + i * step} among {@code size} inputs.
   */
  public record Axis(int size, int count, double start, double step) {
    /** The input at or before a result. It may lie outside, where the border repeats. */
    int below(int i) {
      return (int) Math.floor(start + i * step + NEGLIGIBLE);
    }

    /** The shares of that input, and of the next if it has one. */
    float[] shares(int i) {
      double next = start + i * step - below(i);
      return next < NEGLIGIBLE ? new float[] {1} : new float[] {(float) (1 - next), (float) next};
    }

    int above(int i) {
      return below(i) + shares(i).length - 1;
    }

    int inside(int index) {
      return Math.max(0, Math.min(index, size - 1));
    }

    boolean blends() {
      return IntStream.range(0, count).anyMatch(i -> inside(below(i)) != inside(above(i)));
    }

    int stride(int period) {
      return (int) Math.round(period * step);
    }

    /** After how many results the shares recur, or more than the most phases. */
    int period() {
      return IntStream.rangeClosed(1, MOST_PHASES)
          .filter(n -> stride(n) > 0 && Math.abs(n * step - stride(n)) * count < NEGLIGIBLE)
          .findFirst()
          .orElse(MOST_PHASES + 1);
    }
  }

  /** The formula grows with the sizes, so the type is not taken from it. */
  @Override
  public TensorType infer(List<TensorType> in) {
    TensorType type = Pixels.resized(in, axes.stream().mapToInt(Axis::count).toArray());
    List<Integer> sizes = axes.stream().map(Axis::size).toList();
    checkArgument(
        in.get(0).shape().replace(0, 2).dims().equals(sizes), "it is for the sizes %s", sizes);
    checkArgument(
        type.dtype().isFloat() || axes.stream().noneMatch(Axis::blends), "it blends floats only");
    return type;
  }

  @Override
  public Node expandFor(Target target, List<Node> in, Builder b) {
    List<Optional<Resize.Axis>> grids =
        axes.stream()
            .map(axis -> Grids.axis(axis.size, axis.count, axis.start, axis.step))
            .toList();
    return Grids.resize(target, b, in.get(0), /* linear= */ true, grids)
        .orElseGet(() -> expand(in, b));
  }

  @Override
  public Node expand(List<Node> in, Builder b) {
    Node x = in.get(0);
    List<Integer> periods = axes.stream().map(Axis::period).toList();
    if (axes.size() < 3
        && axes.stream().anyMatch(Axis::blends)
        && new Shape(periods).size() <= MOST_PHASES) {
      return byPhases(b, x, axes, periods);
    }
    Node blended = x;
    List<int[]> sources = new ArrayList<>();
    for (int i = 0; i < axes.size(); i++) {
      Axis axis = axes.get(i);
      IntStream results = IntStream.range(0, axis.count);
      if (axis.blends()) {
        blended =
            Blend.apply(
                b,
                blended,
                i + 2,
                IntStream.range(0, axis.count)
                    .mapToObj(n -> new Blend(axis.below(n), axis.shares(n)))
                    .toList());
        sources.add(results.toArray());
      } else {
        sources.add(results.map(axis::below).map(axis::inside).toArray());
      }
    }
    return NearestResize.of(b, blended, sources);
  }

  private static Node byPhases(Builder b, Node x, List<Axis> axes, List<Integer> periods) {
    Node bordered = Pixels.channelsLast(b, x);
    Shape result = x.shape();
    List<Integer> strides = new ArrayList<>();
    List<Integer> travels = new ArrayList<>();
    for (int i = 0; i < axes.size(); i++) {
      Axis axis = axes.get(i);
      int period = periods.get(i);
      strides.add(axis.stride(period));
      travels.add((axis.count - 1) / period * axis.stride(period));
      IntStream read =
          IntStream.rangeClosed(axis.below(0), axis.above(period - 1) + travels.get(i));
      bordered = Pixels.pick(b, bordered, i + 1, read.map(axis::inside));
      result = result.with(i + 2, axis.count);
    }
    List<Node> images = new ArrayList<>();
    for (List<Integer> phase : Pixels.phases(periods)) {
      Node seen = bordered;
      List<float[]> shares = new ArrayList<>();
      for (int i = 0; i < axes.size(); i++) {
        Axis axis = axes.get(i);
        shares.add(axis.shares(phase.get(i)));
        int first = axis.below(phase.get(i)) - axis.below(0);
        seen = Formulas.slice(b, seen, i + 1, first, travels.get(i) + shares.get(i).length);
      }
      images.add(depthwise(b, Pixels.channelsFirst(b, seen), shares, strides));
    }
    return Pixels.weave(b, images, periods, result);
  }

  private static Node depthwise(Builder b, Node x, List<float[]> shares, List<Integer> strides) {
    Window window =
        Window.of(shares.stream().mapToInt(along -> along.length).toArray()).withStride(strides);
    float[] down = shares.size() == 1 ? new float[] {1} : shares.get(0);
    float[] across = shares.get(shares.size() - 1);
    int channels = x.shape().dim(1);
    float[] weights = new float[channels * window.area()];
    for (int i = 0; i < weights.length; i++) {
      weights[i] = down[i / across.length % down.length] * across[i % across.length];
    }
    Shape shape = new Shape(window.kernel()).replace(0, 0, channels, 1);
    return unbiased(b, new Convolution(window, channels), x, shape, weights);
  }

  static Node unbiased(Builder b, Weighted layer, Node x, Shape shape, float[] weights) {
    return b.add(
        layer,
        x,
        b.constant(Tensor.ofFloats(TensorType.of(DType.FLOAT32, shape), weights)),
        b.constant(Tensor.filled(TensorType.of(DType.FLOAT32, shape.dim(0)), 0)));
  }
}
