package dev.tosail.internal.quantizer;

import com.google.common.math.IntMath;
import com.google.common.primitives.Floats;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Convolution;
import dev.tosail.ops.MatMul;
import dev.tosail.ops.Window;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Collects some of the runs of inputs that a layer multiplies with a row of its weights. */
final class Patches {
  private final Window window;
  private final int groups;
  private final int length;
  private final int perSample;
  private final List<float[]> rows = new ArrayList<>();
  private final Random random = new Random(0);

  Patches(Node layer, int samples) {
    window = layer.op() instanceof Convolution conv ? conv.window() : Window.of();
    groups = groups(layer);
    length = length(layer);
    perSample = IntMath.divide(wanted(length), samples, RoundingMode.CEILING);
  }

  static int groups(Node layer) {
    return layer.op() instanceof Convolution conv ? conv.groups() : 1;
  }

  /** How many weights each of a layer's results is made with. */
  static int length(Node layer) {
    Shape weights = layer.input(1).shape();
    return weights.size(1, weights.rank());
  }

  private static int wanted(int length) {
    return Math.max(2 * length, 512);
  }

  /** The time to find a layer's covariances and round by them, as a number of fast products. */
  static double work(Node layer) {
    int length = length(layer);
    double covariances = wanted(length) * (length + 200.0);
    double factoring = 2.0 * length * length;
    double rounding = 4.0 * length * layer.input(1).shape().dim(0);
    return length * (groups(layer) * (covariances + factoring) + rounding);
  }

  /** Takes patches at random places of an input. */
  void add(Tensor input) {
    float[] values = input.borrowFloats();
    int taps = window.area();
    int channels = groups * length / taps;
    Shape plane =
        new Shape(
            input
                .shape()
                .dims()
                .subList(input.shape().rank() - window.rank(), input.shape().rank()));
    Shape places = window.slide(plane, 0);
    int all = values.length / channels / plane.size() * places.size();
    for (int place : random.ints(0, all).distinct().limit(Math.min(perSample, all)).toArray()) {
      float[] row = new float[groups * length];
      int pixels = plane.size();
      int image = place / places.size() * channels * pixels;
      for (int tap = 0; tap < taps; tap++) {
        int pixel = pixel(plane, places, place % places.size(), tap);
        for (int channel = 0; channel < channels && pixel >= 0; channel++) {
          row[channel * taps + tap] = values[image + channel * pixels + pixel];
        }
      }
      rows.add(row);
    }
  }

  /** Where in its plane a tap of the window reads from a place, or -1 in the padding. */
  private int pixel(Shape plane, Shape places, int place, int tap) {
    int pixel = 0;
    int stride = 1;
    int placesLeft = place;
    int tapsLeft = tap;
    for (int axis = window.rank() - 1; axis >= 0; axis--) {
      int at =
          placesLeft % places.dim(axis) * window.stride().get(axis)
              + tapsLeft % window.kernel().get(axis) * window.dilation().get(axis)
              - window.padBefore().get(axis);
      if (at < 0 || at >= plane.dim(axis)) {
        return -1;
      }
      pixel += at * stride;
      stride *= plane.dim(axis);
      placesLeft /= places.dim(axis);
      tapsLeft /= window.kernel().get(axis);
    }
    return pixel;
  }

  /** The covariances {@code [groups, length, length]}, with what may be chance taken out. */
  Tensor covariances() {
    int count = rows.size();
    float[] means = new float[groups * length];
    rows.forEach(row -> Compensation.addMultiple(means, 1f / count, row));
    rows.forEach(row -> Compensation.addMultiple(row, -1, means));
    Tensor x =
        Tensor.ofFloats(
            TensorType.of(DType.FLOAT32, count, groups, length),
            Floats.concat(rows.toArray(float[][]::new)));
    Tensor products =
        new MatMul(1.0 / count)
            .eval(
                List.of(
                    x.transpose(Permutation.of(1, 2, 0)), x.transpose(Permutation.of(1, 0, 2))));
    float[] covariances = products.floats();
    for (int group = 0; group < groups; group++) {
      shrink(covariances, group * length * length, count);
    }
    return Tensor.ofFloats(products.type(), covariances);
  }

  /** Over n rows, the squared correlation of unrelated inputs is about 1 / n. */
  private void shrink(float[] matrix, int start, int count) {
    double seen = Double.MIN_NORMAL;
    double byChance = 0;
    for (int i = 0; i < length; i++) {
      for (int j = 0; j < i; j++) {
        seen += (double) matrix[start + i * length + j] * matrix[start + i * length + j];
        byChance += (double) matrix[start + i * length + i] * matrix[start + j * length + j];
      }
    }
    float kept = (float) Math.max(0, 1 - 2 * byChance / Math.max(1, count - 1) / seen);
    for (int i = 0; i < length; i++) {
      for (int j = 0; j < length; j++) {
        matrix[start + i * length + j] *= i == j ? 1 : kept;
      }
    }
  }
}
