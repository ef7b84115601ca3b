package dev.tosail.internal.compiler.samples;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * Scales an image until it just covers a size, and crops it at the centre. It is bilinear and
 * antialiased, as torchvision's {@code Resize} and {@code CenterCrop} are.
 */
final class Resampling {
  private final int sourceWidth;
  private final int sourceHeight;
  private final List<Taps> columns;
  private final List<Taps> rows;

  Resampling(int sourceWidth, int sourceHeight, int width, int height) {
    this.sourceWidth = sourceWidth;
    this.sourceHeight = sourceHeight;
    long scaledWidth = Math.max(width, (long) sourceWidth * height / sourceHeight);
    long scaledHeight = Math.max(height, (long) sourceHeight * width / sourceWidth);
    columns = taps(sourceWidth, scaledWidth, width);
    rows = taps(sourceHeight, scaledHeight, height);
  }

  private static List<Taps> taps(int source, long scaled, int kept) {
    double step = (double) source / scaled;
    double cropped = Math.rint((scaled - kept) / 2.0);
    return IntStream.range(0, kept)
        .mapToObj(i -> new Taps((cropped + i + 0.5) * step, Math.max(step, 1), source))
        .toList();
  }

  /** The new pixels of one channel, given the old ones by their index in row-major order. */
  int[] apply(IntUnaryOperator source) {
    int width = columns.size();
    int[] narrowed = new int[sourceHeight * width];
    Arrays.setAll(narrowed, i -> columns.get(i % width).blend(source, i / width * sourceWidth, 1));
    int[] result = new int[rows.size() * width];
    Arrays.setAll(result, i -> rows.get(i / width).blend(at -> narrowed[at], i % width, width));
    return result;
  }

  /** The neighbours on one axis that make a new pixel, weighted by a triangle. */
  private static final class Taps {
    private final int first;
    private final double[] weights;

    Taps(double centre, double radius, int size) {
      first = (int) Math.max(0, centre - radius + 0.5);
      double[] triangle =
          IntStream.range(first, (int) Math.min(size, centre + radius + 0.5))
              .mapToDouble(at -> Math.max(0, 1 - Math.abs(at + 0.5 - centre) / radius))
              .toArray();
      double sum = Arrays.stream(triangle).sum();
      weights = Arrays.stream(triangle).map(weight -> weight / sum).toArray();
    }

    int blend(IntUnaryOperator pixels, int start, int stride) {
      double sum = 0;
      for (int i = 0; i < weights.length; i++) {
        sum += weights[i] * pixels.applyAsInt(start + (first + i) * stride);
      }
      return (int) Math.round(sum);
    }
  }
}
