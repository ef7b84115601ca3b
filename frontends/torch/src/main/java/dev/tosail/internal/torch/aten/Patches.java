package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Window;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Lays out the windows of an image as columns, and adds such columns up again. */
final class Patches {
  private Patches() {}

  static void addTo(Catalog aten) {
    aten.add("im2col", Patches::unfold);
    aten.add("col2im", Patches::fold);
  }

  private static Window window(Call call) {
    List<Integer> ones = List.of(1, 1);
    Window window =
        Pools.padded(call, Pools.window(call, Calls.perAxis(call, "kernel_size", ones), ones));
    int rows = Math.max(call.tensor("self").shape().dim(-2), Calls.resultShape(call).dim(-2));
    checkArgument(
        window.area() <= rows, "its patches have not the size of the kernel %s", window.kernel());
    return window;
  }

  private static int positions(Window window, int axis, int size) {
    return (size + 2 * window.padBefore().get(axis) - window.span(axis)) / window.stride().get(axis)
        + 1;
  }

  private static Node unfold(Call call) {
    Builder b = call.builder();
    Window window = window(call);
    Shape images = call.tensor("self").shape();
    int planes = images.size(0, images.rank() - 2);
    Node x = Formulas.reshape(b, call.tensor("self"), planes, images.dim(-2), images.dim(-1));
    List<Integer> padding = List.of(0, window.padBefore().get(0), window.padBefore().get(1));
    x = Formulas.pad(b, x, padding, padding, 0);
    // Each tap adds a copy of the plane, so the taps come to stand before the positions.
    for (int axis = 0; axis < 2; axis++) {
      int count = positions(window, axis, images.dim(axis - 2));
      List<Node> taps = new ArrayList<>();
      for (int tap = 0; tap < window.kernel().get(axis); tap++) {
        Node seen =
            Views.everyNth(
                b,
                x,
                axis + 1,
                tap * window.dilation().get(axis),
                count,
                window.stride().get(axis));
        taps.add(seen);
      }
      Node joined = Formulas.concat(b, taps, 1);
      x = Formulas.reshape(b, joined, taps.get(0).shape().with(0, x.shape().dim(0) * taps.size()));
    }
    return Calls.shaped(call, x);
  }

  /** A transposed convolution, in which each tap of a plane has a weight of 1 at its own place. */
  private static Node fold(Call call) {
    call.ignore("output_size");
    Builder b = call.builder();
    Window window = window(call);
    Shape images = Calls.resultShape(call);
    int planes = images.size(0, images.rank() - 2);
    int taps = window.area();
    int rows = positions(window, 0, images.dim(-2));
    int columns = positions(window, 1, images.dim(-1));
    int height = window.kernel().get(0);
    int width = window.kernel().get(1);
    Term x = Term.of(call, "self");
    if (planes * taps * rows * columns == images.size()
        && window.equals(Window.of(height, width).withStride(window.kernel()))) {
      return Calls.shaped(
          call, x.reshape(planes, height, width, rows, columns).transpose(0, 3, 1, 4, 2).node());
    }
    List<Integer> unreached =
        IntStream.range(0, 2)
            .mapToObj(
                axis ->
                    (images.dim(axis - 2) + 2 * window.padBefore().get(axis) - window.span(axis))
                        % window.stride().get(axis))
            .toList();
    int[] ones = IntStream.range(0, taps * taps).map(i -> i / taps == i % taps ? 1 : 0).toArray();
    return Calls.shaped(
        call,
        b.add(
            new TransposedConvolution(window, unreached, 1),
            x.reshape(planes, taps, rows, columns).node(),
            b.constant(Tensor.ofInts(TensorType.of(x.dtype(), 1, taps, height, width), ones)),
            b.constant(Tensor.filled(TensorType.of(x.dtype(), 1), 0))));
  }
}
