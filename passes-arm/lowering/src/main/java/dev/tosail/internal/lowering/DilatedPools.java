package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Window;
import dev.tosail.ops.tosa.MaxPool2d;
import java.util.List;

/**
 * TOSA's pools are dense. A reshape lays every nth element of an axis side by side, so that a dense
 * pool sees those that a dilated one would.
 */
final class DilatedPools {
  private DilatedPools() {}

  /** The maximum over NHWC, one axis after the other. */
  static Node max(Builder b, Node x, Window window) {
    return along(b, along(b, x, window, 0), window, 1);
  }

  private static Node along(Builder b, Node x, Window window, int axis) {
    int kernel = window.kernel().get(axis);
    int dilation = kernel == 1 ? 1 : window.dilation().get(axis);
    int stride = window.stride().get(axis);
    int before = window.padBefore().get(axis);
    int size = before + x.shape().dim(axis + 1) + window.padAfter().get(axis);
    int after = window.padAfter().get(axis) + Math.floorMod(-size, dilation);
    DType kind = x.type().dtype();
    double lowest = kind.isFloat() ? Double.NEGATIVE_INFINITY : (int) kind.min();
    Node padded = Formulas.pad(b, x, onAxis(axis, before), onAxis(axis, after), lowest);
    Shape shape = padded.shape();
    Node folded =
        Formulas.reshape(
            b,
            padded,
            shape
                .with(axis + 1, shape.dim(axis + 1) / dilation)
                .with(axis + 2, shape.dim(axis + 2) * dilation));
    Node maxima = pool(b, folded, axis, kernel, 1);
    Node unfolded =
        Formulas.reshape(b, maxima, shape.with(axis + 1, maxima.shape().dim(axis + 1) * dilation));
    int reached = (size - window.span(axis)) / stride * stride + 1;
    return pool(b, Formulas.slice(b, unfolded, axis + 1, 0, reached), axis, 1, stride);
  }

  private static Node pool(Builder b, Node x, int axis, int kernel, int stride) {
    Window window =
        axis == 0
            ? Window.of(kernel, 1).withStride(List.of(stride, 1))
            : Window.of(1, kernel).withStride(List.of(1, stride));
    return kernel == 1 && stride == 1 ? x : b.add(new MaxPool2d(window), x);
  }

  private static List<Integer> onAxis(int axis, int padding) {
    return axis == 0 ? List.of(0, padding, 0, 0) : List.of(0, 0, padding, 0);
  }
}
