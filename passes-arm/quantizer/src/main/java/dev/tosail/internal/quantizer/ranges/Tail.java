package dev.tosail.internal.quantizer.ranges;

import com.google.common.math.Stats;
import dev.tosail.ops.Distribution;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * What lies beyond one end of the values that calibration has seen. Among as many new values, one
 * is expected to pass {@code start}, by an exponential distance with the mean {@code length}. Both
 * are fitted to the outermost values, since the extreme alone is much a matter of luck.
 *
 * @param start a magnitude
 * @param weight what a squared error counts for at this end
 */
record Tail(double start, double length, double weight) {
  static final Tail NONE = new Tail(0, 0, 0);

  /** One in so many values belongs to a tail. */
  private static final int RARITY = 8;

  private static final int MOST_FITTED = 20;

  /** A bell's tail is shorter at its end than among the fitted values, by about this factor. */
  private static final double THINNING = 0.6;

  /** How many lengths a range may reach beyond the start. */
  private static final int FURTHEST = 8;

  static Tail below(Distribution values, double weight) {
    return values.low() < 0 ? fit(values, 0, -1, weight) : NONE;
  }

  static Tail above(Distribution values, double weight) {
    return values.high() > 0 ? fit(values, values.bins() - 1, 1, weight) : NONE;
  }

  private static Tail fit(Distribution values, int outerBin, int sign, double weight) {
    List<Double> outermost = new ArrayList<>();
    int wanted = RARITY * MOST_FITTED;
    for (int bin = outerBin;
        bin >= 0 && bin < values.bins() && outermost.size() < wanted;
        bin -= sign) {
      int count = (int) Math.min(values.count(bin), wanted - outermost.size());
      outermost.addAll(Collections.nCopies(count, sign * values.centre(bin)));
    }
    int fitted = outermost.size() / RARITY;
    if (fitted == 0) {
      return NONE;
    }
    double threshold = outermost.get(fitted);
    double length = THINNING * (Stats.meanOf(outermost.subList(0, fitted)) - threshold);
    return length > 0 ? new Tail(threshold + length * Math.log(fitted), length, weight) : NONE;
  }

  /** The expected square of what an end of the range, as a magnitude, cuts off from that value. */
  double error(double end) {
    double room = end - start;
    if (length == 0) {
      return 0;
    }
    return weight
        * (room >= 0
            ? 2 * length * length * Math.exp(-room / length)
            : Math.pow(length - room, 2) + length * length);
  }

  double reach() {
    return start + FURTHEST * length;
  }
}
