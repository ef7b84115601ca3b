package dev.tosail.internal.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.kernels.Window2d;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Window;

/** Hands sliding windows to the kernels, which know only two axes. */
public final class Windows {
  private Windows() {}

  /** For an input of batch, channels and one or two spatial axes. */
  public static Window2d channelsFirst(Window window, Shape input) {
    Window flat = window.asTwoAxes();
    Shape in = input.rank() == 3 ? input.replace(2, 2, 1) : input;
    Shape out = flat.slide(in, 2);
    return new Window2d(
        in.dim(0),
        in.dim(1),
        in.dim(2),
        in.dim(3),
        flat.kernel().get(0),
        flat.kernel().get(1),
        flat.stride().get(0),
        flat.stride().get(1),
        flat.dilation().get(0),
        flat.dilation().get(1),
        flat.padBefore().get(0),
        flat.padBefore().get(1),
        out.dim(2),
        out.dim(3));
  }

  public static Window2d channelsLast(Window window, Shape input) {
    return channelsFirst(window, Permutation.moving(4, 3, 1).apply(input));
  }

  public static Shape slideChannelsFirst(Window window, TensorType input) {
    checkArgument(
        window.rank() <= 2 && input.shape().rank() == window.rank() + 2,
        "expected batch, channels and the window's one or two axes");
    return window.slide(input.shape(), 2);
  }

  /** TOSA does not round the number of positions down. */
  public static Shape slideExactly(Window window, TensorType input) {
    checkArgument(
        window.rank() == 2 && input.shape().rank() == 4, "expected NHWC and a window of two axes");
    Shape result = window.slide(input.shape(), 1);
    for (int axis = 0; axis < 2; axis++) {
      checkArgument(
          window.unreached(axis, input.shape().dim(axis + 1)) == 0,
          "the stride does not divide the padded input exactly");
    }
    return result;
  }

  public static void requirePoolPadding(Window window) {
    for (int axis = 0; axis < window.rank(); axis++) {
      checkArgument(window.dilation().get(axis) == 1, "a pool has no dilation");
      checkArgument(
          Math.max(window.padBefore().get(axis), window.padAfter().get(axis))
              < window.kernel().get(axis),
          "a pool's padding must be smaller than its kernel");
    }
  }
}
