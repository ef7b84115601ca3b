package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Op;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Window;
import java.util.List;
import java.util.function.Function;

/** Windows over depth, height and width, by way of windows over two axes. */
final class Volumes {
  private Volumes() {}

  /** A window on its axes from one up to, but without, another. */
  static Window axes(Window window, int from, int to) {
    return new Window(
        window.kernel().subList(from, to),
        window.stride().subList(from, to),
        window.dilation().subList(from, to),
        window.padBefore().subList(from, to),
        window.padAfter().subList(from, to));
  }

  /**
   * A pool over up to three axes. A volume is pooled plane by plane, and then across the planes.
   */
  static Node pool(Builder b, Node x, Window window, Function<Window, Op> pool) {
    if (window.rank() < 3) {
      return b.add(pool.apply(window), x);
    }
    int batch = x.shape().dim(0);
    int depth = x.shape().dim(2);
    Node volume = Pixels.channelsLast(b, x);
    Node planes =
        slide(
            b,
            Formulas.reshape(b, volume, volume.shape().replace(0, 2, batch * depth)),
            axes(window, 1, 3),
            pool);
    Shape plane = planes.shape();
    Window across =
        new Window(
            List.of(window.kernel().get(0), 1),
            List.of(window.stride().get(0), 1),
            List.of(window.dilation().get(0), 1),
            List.of(window.padBefore().get(0), 0),
            List.of(window.padAfter().get(0), 0));
    Node y =
        slide(
            b,
            Formulas.reshape(b, planes, batch, depth, plane.size(1, 3), plane.dim(3)),
            across,
            pool);
    return Pixels.channelsFirst(
        b, Formulas.reshape(b, y, plane.replace(0, 1, batch, y.shape().dim(1))));
  }

  private static Node slide(Builder b, Node pixels, Window window, Function<Window, Op> pool) {
    return window.equals(Window.of(1, 1))
        ? pixels
        : Pixels.through(b, pixels, x -> b.add(pool.apply(window), x));
  }
}
