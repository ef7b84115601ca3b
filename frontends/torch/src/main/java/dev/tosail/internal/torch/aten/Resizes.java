package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;

/** Where PyTorch's resizes take their samples. */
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
    aten.add("upsample_bicubic2d", call -> filtered(call, Resizes::cubic));
    aten.add(
        "_upsample_bilinear2d_aa",
        call -> filtered(call, antialiased(1, distance -> Math.max(0, 1 - distance))));
    aten.add(
        "_upsample_bicubic2d_aa",
        call -> filtered(call, antialiased(2, distance -> keys(distance, -0.5))));
  }

  private static String operand(Call call) {
    return call.optionalTensor("input").isPresent() ? "input" : "self";
  }

  /** The distance between two results in the input. A given factor counts, not the rounded size. */
  private static double step(Call call, int axis) {
    call.ignore("output_size");
    Shape input = call.tensor(operand(call)).shape();
    checkArgument(input.rank() <= 2 + SCALES.size(), "%s has too many axes", input);
    OptionalDouble own =
        call.number(input.rank() == 3 ? "scales" : SCALES.get(axis + 3 - input.rank()));
    double factor =
        call.numbers("scale_factors")
            .map(all -> Calls.choice(all, axis - 2, "scale factor"))
            .orElse(own.orElse(0));
    int size = Calls.positive(input.dim(axis), "the size of a resized axis");
    int count = Calls.positive(Calls.resultShape(call).dim(axis), "the size of a resized axis");
    checkArgument(
        Double.isFinite(factor) && (factor <= 0 || factor * size >= 0.5),
        "the scale factor is %s",
        factor);
    return factor > 0 ? 1 / factor : (double) size / count;
  }

  private static Node nearest(Call call, boolean exact) {
    Node x = call.tensor(operand(call));
    List<NearestResize.Axis> axes = new ArrayList<>();
    for (int axis = 2; axis < x.shape().rank(); axis++) {
      int size = x.shape().dim(axis);
      int count = Calls.resultShape(call).dim(axis);
      double given = step(call, axis);
      boolean bySize =
          !exact && (count == size || count == 2 * size) && takesChannelsLastKernel(call);
      axes.add(
          new NearestResize.Axis(count, exact ? 0.5 : 0, bySize ? (double) size / count : given));
    }
    return call.builder().add(new NearestResize(axes), x);
  }

  /** That kernel alone ignores the factor where the size stays or doubles. */
  private static boolean takesChannelsLastKernel(Call call) {
    Shape result = Calls.resultShape(call);
    List<Long> strides = call.strides(operand(call));
    return (result.rank() == 4 && result.dim(2) + result.dim(3) <= SMALL_IMAGE)
        || (result.rank() > 3 && result.dim(1) > 3 && strides.get(1) == 1);
  }

  private interface Filter {
    Blend at(int result, int size, double step, boolean corners);
  }

  private static Node filtered(Call call, Filter filter) {
    Node x = call.tensor(operand(call));
    checkArgument(x.type().dtype().isFloat(), "it blends floats only");
    boolean corners = call.flag("align_corners").orElse(false);
    for (int axis = 2; axis < x.shape().rank(); axis++) {
      int size = x.shape().dim(axis);
      int count = Calls.resultShape(call).dim(axis);
      double given = step(call, axis);
      double step = !corners ? given : count > 1 ? (size - 1.0) / (count - 1) : 0;
      List<Blend> blends =
          IntStream.range(0, count).mapToObj(i -> filter.at(i, size, step, corners)).toList();
      x = count == size && step == 1 ? x : Blend.apply(call.builder(), x, axis, blends);
    }
    return x;
  }

  private static Blend cubic(int result, int size, double step, boolean corners) {
    double position = corners ? result * step : (result + 0.5) * step - 0.5;
    int below = (int) Math.floor(position);
    return Blend.around(position, below - 1, below + 3, distance -> keys(distance, -0.75));
  }

  /** Keys's cubic kernel, by its slope at a distance of 1. */
  private static double keys(double d, double slope) {
    return d < 1
        ? ((slope + 2) * d - (slope + 3)) * d * d + 1
        : d < 2 ? (((d - 5) * d + 8) * d - 4) * slope : 0;
  }

  /** A kernel that widens with the reduction, and is cut off at the border. */
  private static Filter antialiased(int radius, DoubleUnaryOperator kernel) {
    return (result, size, step, corners) -> {
      double widening = Math.max(step, 1);
      double centre = (result + 0.5) * step;
      int from = Math.max((int) (centre - radius * widening + 0.5), 0);
      int to = Math.min((int) (centre + radius * widening + 0.5), size);
      return Blend.around(
          centre - 0.5, from, to, distance -> kernel.applyAsDouble(distance / widening));
    };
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
    return call.builder().add(new LinearResize(axes), x);
  }
}
