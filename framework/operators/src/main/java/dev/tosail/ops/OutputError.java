package dev.tosail.ops;

import com.google.common.primitives.Doubles;
import dev.tosail.ir.Tensor;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalDouble;

/**
 * Adds up how far one output lies from the float model's. It counts by its worst part, so that
 * large values cannot hide the loss of small ones.
 */
public final class OutputError {
  /** A filler of 10,000 that has been added to a score is still above this. */
  private static final double HUGE = 9000;

  /** Huge values are fillers only if all others are smaller by this factor. */
  private static final double LEAST_GAP = 100;

  /** A batch, a sequence and the classes. An image has its classes on another axis. */
  private static final int MOST_AXES_OF_SCORES = 3;

  private final OutputParts parts;
  private final Difference whole = new Difference();

  /** For each part its ordinary values, and after those the huge ones of each. */
  private final Sums[] sums;

  private double leastHuge = Double.POSITIVE_INFINITY;
  private long rows;
  private long rowsThatAgree;
  private int firstTop = -1;
  private boolean topVaries;
  private boolean mayHoldScores;

  private static final class Sums {
    double signal;
    double noise;
    double peak;

    Sums add(Sums other) {
      signal += other.signal;
      noise += other.noise;
      peak = Math.max(peak, other.peak);
      return this;
    }

    double share() {
      return noise == 0 ? 0 : noise / signal;
    }
  }

  /** An empty tally. */
  public OutputError(OutputParts parts) {
    this.parts = parts;
    sums = new Sums[2 * parts.count()];
    Arrays.setAll(sums, unused -> new Sums());
  }

  /**
   * Takes in one call's real values or plain integers. Where the model gives NaN, anything goes.
   */
  public OutputError add(Tensor expected, Tensor actual) {
    whole.add(expected, actual);
    float[] wanted = expected.borrowFloats();
    float[] got = actual.borrowFloats();
    for (int i = 0; i < wanted.length; i++) {
      double size = Math.abs(wanted[i]);
      if (Double.isNaN(size)) {
        continue;
      }
      Sums own = sums[parts.of(i) + (size < HUGE ? 0 : parts.count())];
      double error = wanted[i] == got[i] ? 0 : (double) wanted[i] - got[i];
      own.noise += Double.isNaN(error) ? Double.POSITIVE_INFINITY : error * error;
      if (Double.isFinite(size)) {
        own.signal += size * size;
        own.peak = Math.max(own.peak, size);
      }
      leastHuge = size < HUGE ? leastHuge : Math.min(leastHuge, size);
    }
    int classes = expected.shape().rank() == 0 ? 1 : expected.shape().dim(-1);
    for (int row = 0; row < wanted.length; row += classes) {
      int top = top(wanted, row, classes);
      firstTop = rows++ == 0 ? top : firstTop;
      topVaries |= top != firstTop;
      rowsThatAgree += top == top(got, row, classes) ? 1 : 0;
    }
    mayHoldScores = expected.shape().rank() <= MOST_AXES_OF_SCORES;
    return this;
  }

  private static int top(float[] scores, int from, int count) {
    int best = 0;
    for (int i = 1; i < count; i++) {
      best = scores[from + i] > scores[from + best] ? i : best;
    }
    return best;
  }

  /** The figures over all its values. */
  public Difference whole() {
    return whole;
  }

  /** The power of the error in the worst part, as a share of that part's signal. */
  public double noise() {
    return pools(2).values().stream().mapToDouble(Sums::share).max().orElse(0);
  }

  /**
   * How often the largest value along the last axis is the float model's. It is empty where those
   * cannot be scores: if they differ in their units, or if the same one always wins.
   */
  public OptionalDouble topAgreement() {
    return mayHoldScores && topVaries && pools(OutputParts.ALIKE).size() == 1
        ? OptionalDouble.of((double) rowsThatAgree / rows)
        : OptionalDouble.empty();
  }

  /** Parts within a ratio count as one, and those that are always 0 go with the largest. */
  private Map<Integer, Sums> pools(double ratio) {
    int count = parts.count();
    double ordinary = Arrays.stream(sums, 0, count).mapToDouble(own -> own.peak).max().orElse(0);
    boolean hasFillers = ordinary > 0 && leastHuge > LEAST_GAP * ordinary;
    Sums[] apart = new Sums[hasFillers ? 2 * count : count];
    Arrays.setAll(apart, i -> hasFillers ? sums[i] : new Sums().add(sums[i]).add(sums[count + i]));
    double largest = Doubles.max(Arrays.stream(apart).mapToDouble(own -> own.peak).toArray());
    Map<Integer, Sums> pools = new HashMap<>();
    for (Sums part : apart) {
      int step = part.peak == 0 ? 0 : OutputParts.stepsBelow(largest, part.peak, ratio);
      pools.computeIfAbsent(step, unused -> new Sums()).add(part);
    }
    return pools;
  }
}
