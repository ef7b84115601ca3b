package dev.tosail.integration.laws;

import dev.tosail.internal.torch.aten.TransposedConvolution;
import dev.tosail.internal.torch.aten.VolumeConvolution;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Window;
import dev.tosail.testkit.laws.Draft;
import java.util.List;
import java.util.stream.IntStream;

/** Draws the convolutions that the front end builds from plain ones. */
final class SpatialSteps {
  private SpatialSteps() {}

  /** A transposed or 3D convolution, half of the time with a scale for each channel behind it. */
  static Node convolution(Draft d) {
    boolean transposed = d.oneIn(2);
    int axes = transposed ? d.between(1, 2) : 3;
    int groups = d.between(1, 2);
    Shape sizes = new Shape(perAxis(d, axes, 3, 5));
    Node x = d.input(floats(sizes.replace(0, 0, d.between(1, 2), 2 * groups)));
    List<Integer> padding = perAxis(d, axes, 0, 1);
    Window window =
        new Window(
            perAxis(d, axes, 1, transposed ? 4 : 2),
            perAxis(d, axes, 1, 3),
            perAxis(d, axes, 1, 2),
            padding,
            padding);
    int outputs = groups * d.between(1, 2);
    Node y =
        d.add(
            transposed
                ? new TransposedConvolution(window, perAxis(d, axes, 0, 1), groups)
                : new VolumeConvolution(window, groups),
            x,
            d.constant(floats(new Shape(window.kernel()).replace(0, 0, outputs, 2))),
            d.constant(floats(Shape.of(outputs))));
    return d.oneIn(2)
        ? y
        : d.add(Binary.MULTIPLY, y, d.constant(floats(Shape.ones(axes + 2).with(1, outputs))));
  }

  private static List<Integer> perAxis(Draft d, int axes, int low, int high) {
    return IntStream.range(0, axes).mapToObj(axis -> d.between(low, high)).toList();
  }

  private static TensorType floats(Shape shape) {
    return TensorType.of(DType.FLOAT32, shape);
  }
}
