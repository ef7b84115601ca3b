package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.math.IntMath;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Composite;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Resize;
import dev.tosail.ops.Tile;
import dev.tosail.spi.Target;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** A resize of a channels-first tensor that only copies pixels, and so rounds nothing. */
public record NearestResize(List<Axis> axes) implements Composite {
  /**
   * Result {@code i} of {@code count} is the input at {@code (i + centre) * step}, rounded down.
   */
  public record Axis(int count, double centre, double step) {
    /**
     * In float, as in PyTorch: a product that is rounded up to a whole number picks another pixel.
     */
    int[] sources(int size) {
      return IntStream.range(0, count)
          .map(i -> Math.min((int) ((i + (float) centre) * (float) step), size - 1))
          .toArray();
    }

    Optional<Resize.Axis> grid(int size) {
      int[] sources = sources(size);
      return Grids.axis(size, count, centre * step - 0.5, step)
          .filter(
              grid -> IntStream.range(0, count).allMatch(i -> grid.nearest(i, size) == sources[i]));
    }
  }

  /** The formula grows with the sizes, so the type is not taken from it. */
  @Override
  public TensorType infer(List<TensorType> in) {
    checkArgument(
        axes.stream().allMatch(axis -> axis.centre >= 0 && axis.step >= 0), "it steps backwards");
    return Pixels.resized(in, axes.stream().mapToInt(Axis::count).toArray());
  }

  @Override
  public Node expand(List<Node> in, Builder b) {
    return of(b, in.get(0), each(in.get(0), Axis::sources));
  }

  @Override
  public Node expandFor(Target target, List<Node> in, Builder b) {
    Node x = in.get(0);
    int times = axes.get(0).count / Math.max(x.shape().dim(2), 1);
    boolean even =
        each(x, (axis, size) -> repeats(axis.sources(size), size, times)).stream()
            .allMatch(is -> is);
    return Grids.resize(target, b, x, /* linear= */ false, each(x, Axis::grid))
        .or(() -> even ? Grids.repeat(target, b, x, times) : Optional.empty())
        .orElseGet(() -> expand(in, b));
  }

  /** Whether each of some elements is taken the same number of times. */
  private static boolean repeats(int[] sources, int size, int times) {
    return times * size == sources.length
        && IntStream.range(0, sources.length).allMatch(i -> sources[i] == i / times);
  }

  private <T> List<T> each(Node x, BiFunction<Axis, Integer, T> withSize) {
    return IntStream.range(0, axes.size())
        .mapToObj(i -> withSize.apply(axes.get(i), x.shape().dim(i + 2)))
        .toList();
  }

  /**
   * @param sources for each spatial axis, the index that each result is copied from
   */
  static Node of(Builder b, Node x, List<int[]> sources) {
    Node pixels = Pixels.channelsLast(b, x);
    Shape result = pixels.shape();
    // Repeating the next axis puts each element's copies side by side.
    List<Integer> repeats = new ArrayList<>(List.of(1, 1));
    for (int axis = 1; axis <= sources.size(); axis++) {
      int[] source = sources.get(axis - 1);
      int times = source.length / result.dim(axis);
      boolean even = repeats(source, result.dim(axis), times);
      repeats.add(even ? times : 1);
      pixels = even ? pixels : pick(b, pixels, axis, source);
      result = result.with(axis, source.length);
    }
    Node repeated = Collections.max(repeats) > 1 ? b.add(new Tile(repeats), pixels) : pixels;
    return Pixels.channelsFirst(b, Formulas.reshape(b, repeated, result));
  }

  /** Where the choice recurs, as in taking every third element, one slice serves all its rounds. */
  private static Node pick(Builder b, Node x, int axis, int[] source) {
    Shape shape = x.shape();
    int rounds = IntMath.gcd(shape.dim(axis), source.length);
    int read = shape.dim(axis) / rounds;
    int written = source.length / rounds;
    if (rounds == 1
        || IntStream.range(written, source.length)
            .anyMatch(i -> source[i] != source[i - written] + read)) {
      return Pixels.pick(b, x, axis, IntStream.of(source));
    }
    Node rows =
        Formulas.reshape(
            b, x, shape.size(0, axis) * rounds, read, shape.size(axis + 1, shape.rank()));
    return Formulas.reshape(
        b,
        Pixels.pick(b, rows, 1, IntStream.of(source).limit(written)),
        shape.with(axis, source.length));
  }
}
