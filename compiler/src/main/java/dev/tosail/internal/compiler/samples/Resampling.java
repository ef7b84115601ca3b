package dev.tosail.internal.compiler.samples;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Scales an image until it just covers a size, and crops it at the centre. It is bilinear and
 * antialiased, as torchvision's {@code Resize} and {@code CenterCrop} are.
 */
final class Resampling {
  private final List<Taps> columns;
  private final List<Taps> rows;

  Resampling(int sourceWidth, int sourceHeight, int width, int height) {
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

  /** The new pixels, given each row of the old ones. Both have their channels last. */
  byte[] apply(int channels, IntFunction<int[]> sourceRow) {
    int length = columns.size() * channels;
    int top = rows.get(0).first;
    Taps last = rows.get(rows.size() - 1);
    int[] narrowed = new int[(last.first + last.weights.length - top) * length];
    for (int start = 0; start < narrowed.length; start += length) {
      narrow(sourceRow.apply(top + start / length), channels, narrowed, start);
    }
    byte[] result = new byte[rows.size() * length];
    for (int i = 0; i < result.length; i++) {
      result[i] = (byte) rows.get(i / length).blend(narrowed, i % length - top * length, length);
    }
    return result;
  }

  private void narrow(int[] row, int channels, int[] narrowed, int start) {
    for (int i = 0; i < columns.size() * channels; i++) {
      narrowed[start + i] = columns.get(i / channels).blend(row, i % channels, channels);
    }
  }

  /** The neighbours on one axis that make a new pixel, weighted by a triangle. */
  private static final class Taps {
    /** The weights have Pillow's fixed point, so that they round alike. */
    private static final int FRACTION_BITS = 22;

    private final int first;
    private final int[] weights;

    Taps(double centre, double radius, int size) {
      first = (int) Math.max(0, centre - radius + 0.5);
      double[] triangle =
          IntStream.range(first, (int) Math.min(size, centre + radius + 0.5))
              .mapToDouble(at -> Math.max(0, 1 - Math.abs(at + 0.5 - centre) / radius))
              .toArray();
      double sum = Arrays.stream(triangle).sum();
      weights =
          Arrays.stream(triangle)
              .mapToInt(weight -> (int) Math.round(weight / sum * (1 << FRACTION_BITS)))
              .toArray();
    }

    int blend(int[] pixels, int start, int stride) {
      int sum = 1 << (FRACTION_BITS - 1);
      for (int i = 0; i < weights.length; i++) {
        sum += weights[i] * pixels[start + (first + i) * stride];
      }
      return sum >> FRACTION_BITS;
    }
  }
}
