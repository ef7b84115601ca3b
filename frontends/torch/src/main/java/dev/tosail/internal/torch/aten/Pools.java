package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ops.AveragePool;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.MaxPool;
import dev.tosail.ops.Pad;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Window;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Pools in up to three dimensions, and the window arguments that convolutions share with them. */
final class Pools {
  private Pools() {}

  static void addTo(Catalog aten) {
    for (int rank = 1; rank <= 3; rank++) {
      int axes = rank;
      aten.add("max_pool" + axes + "d", call -> pool(call, axes, Pools::max));
      aten.addSeveral(
          "max_pool" + axes + "d_with_indices",
          call -> List.of(pool(call, axes, Pools::max), indices(call, axes)));
      aten.addSeveral(
          "adaptive_max_pool" + axes + "d",
          call ->
              List.of(
                  adaptive(call, axes, Reduce.Kind.MAX),
                  PoolIndices.of(call, bins(call, axes).stream().map(Bins::taps).toList())));
    }
    aten.add("avg_pool1d", call -> pool(call, 1, Pools::average));
    aten.add("avg_pool2d", call -> pool(call, 2, Pools::average));
    aten.add("avg_pool3d", call -> pool(call, 3, Pools::average));

    aten.add("adaptive_avg_pool1d", call -> adaptive(call, 1, Reduce.Kind.MEAN));
    aten.add(
        "adaptive_avg_pool2d _adaptive_avg_pool2d", call -> adaptive(call, 2, Reduce.Kind.MEAN));
    aten.add(
        "adaptive_avg_pool3d _adaptive_avg_pool3d", call -> adaptive(call, 3, Reduce.Kind.MEAN));
  }

  private interface Pool {
    /**
     * @param window with the padding that the call states
     * @param overhang what {@code ceil_mode} adds to the end of each axis
     */
    Node build(Call call, Node x, Window window, List<Integer> overhang);
  }

  /** A call's window, without padding. */
  static Window window(Call call, List<Integer> kernel, List<Integer> defaultStride) {
    List<Integer> zeros = Collections.nCopies(kernel.size(), 0);
    return new Window(
        kernel,
        Calls.perAxis(call, "stride", defaultStride),
        Calls.perAxis(call, "dilation", Collections.nCopies(kernel.size(), 1)),
        zeros,
        zeros);
  }

  static Window padded(Call call, Window window) {
    List<Integer> padding = Calls.perAxis(call, "padding", window.padBefore());
    return window.withPadding(padding, padding);
  }

  /** Applies a layer that needs a batch axis to an input that may have none. */
  static Node batched(Builder b, Node x, int spatialAxes, UnaryOperator<Node> layer) {
    Node y = layer.apply(Formulas.withRank(b, x, spatialAxes + 2));
    return Formulas.reshape(b, y, y.shape().replace(0, y.shape().rank() - x.shape().rank()));
  }

  private static Window poolWindow(Call call, int axes) {
    List<Integer> kernel = Calls.perAxis(call, "kernel_size", Collections.nCopies(axes, 1));
    return padded(call, window(call, kernel, kernel));
  }

  private static Node indices(Call call, int axes) {
    Window window = poolWindow(call, axes);
    Shape input = call.tensor("self").shape();
    Shape result = Calls.resultShape(call);
    return PoolIndices.of(
        call,
        IntStream.range(0, axes)
            .mapToObj(
                axis ->
                    PoolIndices.taps(window, axis, input.dim(axis - axes), result.dim(axis - axes)))
            .toList());
  }

  private static Node pool(Call call, int axes, Pool pool) {
    call.ignore("ceil_mode");
    Node input = call.tensor("self");
    Window window = poolWindow(call, axes);
    List<Integer> overhang = new ArrayList<>();
    for (int axis = 0; axis < axes; axis++) {
      int reached =
          (Calls.resultShape(call).dim(axis - axes) - 1) * window.stride().get(axis)
              + window.span(axis);
      overhang.add(
          Math.max(0, reached - input.shape().dim(axis - axes) - 2 * window.padBefore().get(axis)));
    }
    return batched(call.builder(), input, axes, x -> pool.build(call, x, window, overhang));
  }

  private static Node max(Call call, Node x, Window window, List<Integer> overhang) {
    return Volumes.pool(call.builder(), x, extended(window, overhang), MaxPool::new);
  }

  /**
   * Padding that counts is a {@link Pad} in front. The overhang counts only for a given divisor.
   */
  private static Node average(Call call, Node x, Window window, List<Integer> overhang) {
    Builder b = call.builder();
    OptionalLong divisor = call.integer("divisor_override");
    boolean paddingCounts = call.flag("count_include_pad").orElse(true);
    List<Integer> zeros = Collections.nCopies(window.rank(), 0);
    Window bare = window.withPadding(zeros, zeros);
    if (divisor.isPresent()) {
      Node mean = mean(b, padWithZeros(b, x, extended(window, overhang)), bare);
      return Arithmetic.scaled(b, mean, (double) window.area() / (double) divisor.getAsLong());
    }
    return paddingCounts
        ? mean(b, padWithZeros(b, x, window), extended(bare, overhang))
        : mean(b, x, extended(window, overhang));
  }

  private static Node mean(Builder b, Node x, Window window) {
    int rank = x.shape().rank();
    boolean global =
        !window.isPadded() && window.kernel().equals(x.shape().dims().subList(2, rank));
    return global
        ? b.add(new Reduce(Reduce.Kind.MEAN, IntStream.range(2, rank).boxed().toList()), x)
        : Volumes.pool(b, x, window, AveragePool::new);
  }

  private static Window extended(Window window, List<Integer> overhang) {
    return window.withPadding(
        window.padBefore(),
        IntStream.range(0, window.rank())
            .mapToObj(axis -> window.padAfter().get(axis) + overhang.get(axis))
            .toList());
  }

  private static Node padWithZeros(Builder b, Node x, Window window) {
    UnaryOperator<List<Integer>> onAllAxes =
        spatial -> Stream.concat(Stream.of(0, 0), spatial.stream()).toList();
    return Formulas.pad(
        b, x, onAllAxes.apply(window.padBefore()), onAllAxes.apply(window.padAfter()), 0);
  }

  /** The windows of an adaptive pool along one axis. */
  private record Bins(int size, int count) {
    int start(int bin) {
      return (int) ((long) bin * size / count);
    }

    int length(int bin) {
      return (int) (((bin + 1L) * size + count - 1) / count) - start(bin);
    }

    /** The indices in each bin. A short one repeats its last. */
    int[][] taps() {
      int longest = IntStream.range(0, count).map(this::length).max().orElse(1);
      return IntStream.range(0, count)
          .mapToObj(
              bin ->
                  IntStream.range(0, longest)
                      .map(tap -> start(bin) + Math.min(tap, length(bin) - 1))
                      .toArray())
          .toArray(int[][]::new);
    }

    /**
     * Whether a kernel of the first bin's length visits them all, with the second's start as its
     * stride.
     */
    boolean isRegular() {
      return start(1) > 0
          && IntStream.range(0, count)
              .allMatch(bin -> start(bin) == bin * start(1) && length(bin) == length(0));
    }
  }

  private static List<Bins> bins(Call call, int axes) {
    Shape input = call.tensor("self").shape();
    return IntStream.range(-axes, 0)
        .mapToObj(
            axis ->
                new Bins(
                    input.dim(axis),
                    Calls.positive(Calls.resultShape(call).dim(axis), "the size of a pooled axis")))
        .toList();
  }

  private static Node adaptive(Call call, int axes, Reduce.Kind kind) {
    call.ignore("output_size");
    Builder b = call.builder();
    Node input = call.tensor("self");
    List<Bins> bins = bins(call, axes);
    if (!bins.stream().allMatch(Bins::isRegular)) {
      return binByBin(b, input, bins, kind);
    }
    Window window =
        Window.of(bins.stream().mapToInt(axis -> axis.length(0)).toArray())
            .withStride(bins.stream().map(axis -> axis.start(1)).toList());
    return window.area() == 1
        ? input
        : batched(
            b,
            input,
            axes,
            x ->
                kind == Reduce.Kind.MEAN
                    ? mean(b, x, window)
                    : Volumes.pool(b, x, window, MaxPool::new));
  }

  /** Both the mean and the maximum of a box can be taken one axis after the other. */
  private static Node binByBin(Builder b, Node input, List<Bins> bins, Reduce.Kind kind) {
    Node x = input;
    int axis = input.shape().rank() - bins.size();
    for (Bins along : bins) {
      List<Node> parts = new ArrayList<>();
      for (int bin = 0; bin < along.count; bin++) {
        Node part = Formulas.slice(b, x, axis, along.start(bin), along.length(bin));
        parts.add(along.length(bin) == 1 ? part : b.add(new Reduce(kind, List.of(axis)), part));
      }
      x = along.count == along.size ? x : Formulas.concat(b, parts, axis);
      axis++;
    }
    return x;
  }
}
