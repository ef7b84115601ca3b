package dev.tosail.internal.quantizer;

import com.google.common.math.Stats;
import dev.tosail.ir.DType;
import dev.tosail.ir.Quantization;
import dev.tosail.ops.Distribution;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;

/**
 * Chooses the range with the least squared error. A value inside the range is off by a twelfth of a
 * squared step on average, and one outside by its distance. With running sums over the bins, a
 * candidate costs two binary searches.
 *
 * <p>Where values are scarce, one more is expected beyond each extreme, by as much as the last few
 * lie apart. So a mean or a classifier's scores get room for what calibration has missed.
 */
final class RangeSearch {
  private static final double SHRINK = 0.99;
  private static final int CANDIDATES = 400;
  private static final int ROUNDS = 3;

  /** How many of the outermost values tell how long a tail is. */
  private static final int TAIL = 5;

  /** How many of a tail's lengths the range may reach beyond an extreme. */
  private static final int FURTHEST = 8;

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

  /**
   * An extreme, and the mean of the exponential distance by which an unseen value lies beyond it.
   */
  private record Tail(double extreme, double length) {
    /**
     * The expected square of what an end of the range, as a magnitude, cuts off from that value.
     */
    double error(double end) {
      double room = end - extreme;
      if (length == 0) {
        return 0;
      }
      return room >= 0
          ? 2 * length * length * Math.exp(-room / length)
          : Math.pow(length - room, 2) + length * length;
    }

    double reach() {
      return extreme + FURTHEST * length;
    }
  }

  private final Tail below;
  private final Tail above;

  private RangeSearch(Distribution values, double steps, boolean scarce) {
    this.steps = steps;
    below = new Tail(-values.low(), scarce && values.low() < 0 ? tailLength(values, 0, 1) : 0);
    above =
        new Tail(
            values.high(),
            scarce && values.high() > 0 ? tailLength(values, values.bins() - 1, -1) : 0);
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

  /** How far the outermost values lie, on average, beyond the next one. */
  private static double tailLength(Distribution values, int firstBin, int inwards) {
    List<Double> outermost = new ArrayList<>();
    for (int bin = firstBin;
        bin >= 0 && bin < values.bins() && outermost.size() <= TAIL;
        bin += inwards) {
      outermost.addAll(
          Collections.nCopies(
              (int) Math.min(values.count(bin), TAIL + 1 - outermost.size()), values.centre(bin)));
    }
    return outermost.size() <= TAIL
        ? 0
        : Math.abs(Stats.meanOf(outermost.subList(0, TAIL)) - outermost.get(TAIL));
  }

  /**
   * @param scarce whether the values are too few to show their extremes
   */
  static Quantization choose(
      Distribution values, DType dtype, boolean symmetric, boolean mayClip, boolean scarce) {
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
      RangeSearch search = new RangeSearch(values, steps, scarce);
      double furthest = Math.max(search.below.reach(), search.above.reach());
      for (int round = 0; round < ROUNDS; round++) {
        double lastLow = low;
        double bestHigh =
            best(
                symmetric ? furthest : search.above.reach(),
                end -> search.error(symmetric ? -end : lastLow, end));
        low =
            symmetric ? -bestHigh : best(-search.below.reach(), end -> search.error(end, bestHigh));
        high = bestHigh;
      }
      double stretch = stretchToCommonValue(values, (high - low) / steps);
      low *= stretch;
      high *= stretch;
    }
    // The runtime holds scales as float32.
    double scale = (float) Math.max((high - low) / steps, SMALLEST_SCALE);
    return Quantization.of(
        scale, symmetric ? 0 : (int) Math.min(dtype.min() + Math.round(-low / scale), dtype.max()));
  }

  /**
   * A value that most elements have, such as a fill, deserves a code of its own if that is cheap.
   */
  private static double stretchToCommonValue(Distribution values, double step) {
    long total = IntStream.range(0, values.bins()).mapToLong(values::count).sum();
    for (int bin = 0; bin < values.bins(); bin++) {
      double code = Math.abs(values.centre(bin)) / step;
      if (2 * values.count(bin) > total && code >= 16 && code < Byte.MAX_VALUE - 1) {
        return code / Math.floor(code);
      }
    }
    return 1;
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
        + below.error(-low)
        + above.error(high)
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
