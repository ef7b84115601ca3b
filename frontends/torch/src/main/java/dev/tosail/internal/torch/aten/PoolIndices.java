package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.ArgReduce;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Gather;
import dev.tosail.ops.Window;
import dev.tosail.spi.Call;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Where in its plane each maximum of a pool lies. */
final class PoolIndices {
  private PoolIndices() {}

  /**
   * A tap outside the input repeats the nearest one inside, which keeps the first maximum first.
   */
  static int[][] taps(Window window, int axis, int size, int count) {
    Calls.few(
        (long) Calls.positive(count, "the size of a pooled axis") * window.kernel().get(axis));
    int gap = window.dilation().get(axis);
    int[][] taps = new int[count][];
    for (int i = 0; i < count; i++) {
      int start = i * window.stride().get(axis) - window.padBefore().get(axis);
      int first = start < 0 ? Math.floorMod(start, gap) : start;
      int last = size - 1 - Math.floorMod(size - 1 - start, gap);
      taps[i] =
          IntStream.range(0, window.kernel().get(axis))
              .map(tap -> Math.max(0, Math.min(Math.max(first, start + tap * gap), last)))
              .toArray();
    }
    return taps;
  }

  /**
   * Searches copies of the windows, and looks up where the winning tap came from.
   *
   * @param axes for each pooled axis, the indices under each window. All windows are of one length
   */
  static Node of(Call call, List<int[][]> axes) {
    Builder b = call.builder();
    Node x = call.tensor("self");
    Shape plane = x.shape().replace(0, x.shape().rank() - axes.size());
    Term values = windows(new Term(b, x), plane, axes);
    Tensor numbers =
        Tensor.lazy(
            TensorType.of(DType.INT32, plane), () -> Lookups.positions(plane, 0, plane.strides()));
    Term places = windows(new Term(b, b.constant(numbers)), plane, axes);
    int taps = values.shape().dim(2);
    Term rows =
        values
            .then(new ArgReduce(true, OptionalInt.of(2), false))
            .as(DType.INT32)
            .plus(Term.integers(b, IntStream.range(0, values.shape().dim(1)).map(i -> i * taps)));
    Node found = b.add(new Gather(), places.reshape(places.shape().size(), 1).node(), rows.node());
    return Calls.shaped(call, Formulas.cast(b, found, DType.INT64));
  }

  /** As {@code [planes, windows, taps]}. */
  private static Term windows(Term x, Shape plane, List<int[][]> axes) {
    int planes = x.shape().size() / Calls.positive(plane.size(), "the size of a plane");
    int windows = 1;
    int taps = 1;
    for (int axis = 0; axis < axes.size(); axis++) {
      int[][] along = axes.get(axis);
      int rest = plane.size(axis + 1, plane.rank());
      Term rows = x.reshape(planes * windows, taps, plane.dim(axis), rest);
      x =
          new Term(
                  x.b(),
                  Pixels.pick(x.b(), rows.node(), 2, Stream.of(along).flatMapToInt(IntStream::of)))
              .reshape(planes * windows, taps, along.length, along[0].length * rest)
              .transpose(0, 2, 1, 3);
      windows *= along.length;
      taps *= along[0].length;
    }
    return x.reshape(planes, windows, taps);
  }
}
