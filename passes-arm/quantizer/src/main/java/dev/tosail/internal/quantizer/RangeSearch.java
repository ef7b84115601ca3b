package dev.tosail.internal.quantizer;

import dev.tosail.ir.DType;
import dev.tosail.ir.Quantization;
import dev.tosail.ops.Distribution;
import java.util.Arrays;
import java.util.function.DoubleUnaryOperator;

/**
 * Chooses the range with the least squared error. A value inside the range is off by a twelfth of a
 * squared step on average, and one outside by its distance. With running sums over the bins, a
 * candidate costs two binary searches.
 */
final class RangeSearch {
  private static final double SHRINK = 0.99;
  private static final int CANDIDATES = 400;
  private static final int ROUNDS = 3;

  /** With 16 bits, one is well spent on the values that calibration has not seen. */
  private static final double HEADROOM = 2;

  /**
   * For a tensor that was always 0. Any scale holds that, and this one leaves room for what
   * calibration missed.
   */
  private static final double SCALE_OF_ZEROS = 0x1p-7;

  /** Far below any signal, and high enough that products of scales stay normal floats. */
  private static final double SMALLEST_SCALE = 0x1p-50;

  private final double steps;
  private final double[] centres;

  /**
   * For each power 0 to 2, the sum of {@code count * centre^power} over the bins before each index.
   */
  private final double[][] moments;

  private RangeSearch(Distribution values, double steps) {
    this.steps = steps;
    centres = new double[values.bins()];
    moments = new double[3][centres.length + 1];
    for (int bin = 0; bin < centres.length; bin++) {
      centres[bin] = values.centre(bin);
      double term = (double) values.count(bin);
      for (double[] sums : moments) {
        sums[bin + 1] = sums[bin] + term;
        term *= centres[bin];
      }
    }
  }

  static Quantization choose(Distribution values, DType dtype, boolean symmetric, boolean mayClip) {
    double reach = Math.max(-values.low(), values.high());
    if (reach == 0) {
      return Quantization.of(SCALE_OF_ZEROS, 0);
    }
    double steps = (double) (symmetric ? 2 * dtype.max() : dtype.max() - dtype.min());
    double low = symmetric ? -reach : values.low();
    double high = symmetric ? reach : values.high();
    if (dtype.bits() > Byte.SIZE) {
      low *= HEADROOM;
      high *= HEADROOM;
    } else if (mayClip) {
      RangeSearch search = new RangeSearch(values, steps);
      for (int round = 0; round < ROUNDS; round++) {
        double lastLow = low;
        double bestHigh =
            best(
                symmetric ? reach : values.high(),
                end -> search.error(symmetric ? -end : lastLow, end));
        low = symmetric ? -bestHigh : best(values.low(), end -> search.error(end, bestHigh));
        high = bestHigh;
      }
    }
    // The runtime holds scales as float32.
    double scale = (float) Math.max((high - low) / steps, SMALLEST_SCALE);
    return Quantization.of(
        scale, symmetric ? 0 : (int) Math.min(dtype.min() + Math.round(-low / scale), dtype.max()));
  }

  private static double best(double extreme, DoubleUnaryOperator errorOf) {
    double best = extreme;
    double least = Double.POSITIVE_INFINITY;
    double end = extreme;
    for (int i = 0; i < CANDIDATES; i++, end *= SHRINK) {
      double error = errorOf.applyAsDouble(end);
      if (error < least) {
        least = error;
        best = end;
      }
    }
    return best;
  }

  private double error(double low, double high) {
    int first = firstBinAbove(low);
    int end = firstBinAbove(high);
    double step = (high - low) / steps;
    return squaredDistances(0, first, low)
        + squaredDistances(end, centres.length, high)
        + moments[0][centres.length] * step * step / 12;
  }

  private double squaredDistances(int from, int to, double edge) {
    return (moments[2][to] - moments[2][from])
        - 2 * edge * (moments[1][to] - moments[1][from])
        + edge * edge * (moments[0][to] - moments[0][from]);
  }

  private int firstBinAbove(double value) {
    int found = Arrays.binarySearch(centres, value);
    return found >= 0 ? found : -found - 1;
  }
}
