package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.IntStream;

/**
 * Nearest and linear resizes, as copies and convolutions. TOSA's {@code RESIZE} rounds otherwise
 * than PyTorch, and the U55 has it for few ratios.
 */
final class Resizes {
  /**
   * The largest sum of height and width for which PyTorch takes its channels-last kernel anyway.
   */
  private static final int SMALL_IMAGE = 128;

  private static final List<String> SCALES = List.of("scales_d", "scales_h", "scales_w");

  private Resizes() {}

  static void addTo(Catalog aten) {
    aten.add(
        "upsample_nearest1d upsample_nearest2d upsample_nearest3d",
        call -> nearest(call, /* exact= */ false));
    aten.add(
        "_upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d",
        call -> nearest(call, /* exact= */ true));
    aten.add("upsample_linear1d upsample_bilinear2d upsample_trilinear3d", Resizes::linear);
  }

  private static String operand(Call call) {
    return call.optionalTensor("input").isPresent() ? "input" : "self";
  }

  /** The distance between two results in the input. A given factor counts, not the rounded size. */
  private static double step(Call call, int axis) {
    call.ignore("output_size");
    Shape input = call.tensor(operand(call)).shape();
    OptionalDouble own =
        call.number(input.rank() == 3 ? "scales" : SCALES.get(axis + 3 - input.rank()));
    double factor =
        call.numbers("scale_factors").map(all -> all.get(axis - 2)).orElse(own.orElse(0));
    return factor > 0 ? 1 / factor : (double) input.dim(axis) / Calls.resultShape(call).dim(axis);
  }

  private static Node nearest(Call call, boolean exact) {
    Node x = call.tensor(operand(call));
    List<int[]> sources = new ArrayList<>();
    for (int axis = 2; axis < x.shape().rank(); axis++) {
      int size = x.shape().dim(axis);
      int count = Calls.resultShape(call).dim(axis);
      // In float, as in PyTorch: a product that is rounded up to a whole number picks another
      // pixel.
      float given = (float) step(call, axis);
      boolean bySize =
          !exact && (count == size || count == 2 * size) && takesChannelsLastKernel(call);
      float step = bySize ? (float) size / count : given;
      float centre = exact ? 0.5f : 0;
      sources.add(
          IntStream.range(0, count)
              .map(i -> Math.min((int) ((i + centre) * step), size - 1))
              .toArray());
    }
    return NearestResize.of(call.builder(), x, sources);
  }

  /** That kernel alone ignores the factor where the size stays or doubles. */
  private static boolean takesChannelsLastKernel(Call call) {
    Shape result = Calls.resultShape(call);
    List<Long> strides = call.strides(operand(call));
    return (result.rank() == 4 && result.dim(2) + result.dim(3) <= SMALL_IMAGE)
        || (result.rank() > 3 && result.dim(1) > 3 && strides.get(1) == 1);
  }

  private static Node linear(Call call) {
    Node x = call.tensor(operand(call));
    boolean corners = call.flag("align_corners").orElse(false);
    List<LinearResize.Axis> axes = new ArrayList<>();
    for (int axis = 2; axis < x.shape().rank(); axis++) {
      int size = x.shape().dim(axis);
      int count = Calls.resultShape(call).dim(axis);
      double given = step(call, axis);
      double step = count == size ? 1 : corners ? (size - 1.0) / Math.max(count - 1, 1) : given;
      axes.add(new LinearResize.Axis(size, count, corners ? 0 : (step - 1) / 2, step));
    }
    return LinearResize.of(call.builder(), x, axes);
  }
}
