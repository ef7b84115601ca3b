package dev.tosail.internal.quantizer.observe;

import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Distribution;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** The values that a tensor took. Threads may add at once, and the order makes no difference. */
public final class ObservedValues {
  /** Fewer samples say little about how far the next one goes. */
  private static final int FEWEST_SAMPLES = 6;

  /** With this many samples, the next one seldom goes much further than all before it. */
  static final int PLENTY = 32;

  private final Distribution values = new Distribution();

  /** The largest magnitudes that single samples reached below 0, the largest first. */
  private final List<Double> lows = new ArrayList<>();

  private final List<Double> highs = new ArrayList<>();

  private int samples;

  void addSample(Tensor sample) {
    values.add(sample);
    synchronized (this) {
      samples++;
    }
  }

  /** Adds a sample, and notes how far it went. */
  void addApart(Tensor sample) {
    Distribution own = new Distribution();
    own.add(sample);
    synchronized (this) {
      add(own, List.of(-own.low()), List.of(own.high()));
      samples++;
    }
  }

  /** Adds what another tensor took in the same samples. */
  public synchronized void add(ObservedValues other) {
    samples = Math.max(samples, other.samples);
    add(other.values, other.lows, other.highs);
  }

  private synchronized void add(Distribution more, List<Double> moreLows, List<Double> moreHighs) {
    values.add(more);
    keepLargest(lows, moreLows);
    keepLargest(highs, moreHighs);
  }

  private static void keepLargest(List<Double> kept, List<Double> more) {
    kept.addAll(more);
    kept.sort(Comparator.reverseOrder());
    kept.subList(Math.min(kept.size(), FEWEST_SAMPLES), kept.size()).clear();
  }

  /**
   * The number of samples, the two ends, and then the count of each bin. Only a search needs the
   * runners-up.
   */
  public double[] toArray() {
    return DoubleStream.concat(
            DoubleStream.of(samples, values.low(), values.high()),
            IntStream.range(0, values.bins()).mapToDouble(bin -> (double) values.count(bin)))
        .toArray();
  }

  /** The inverse of {@link #toArray}, if the numbers are such. */
  public static Optional<ObservedValues> of(double[] array) {
    if (array.length < 3
        || !(array[1] <= 0
            && array[2] >= 0
            && Float.isFinite((float) Math.max(-array[1], array[2])))) {
      return Optional.empty();
    }
    float low = (float) array[1];
    float high = (float) array[2];
    long[] counts = Arrays.stream(array).skip(3).mapToLong(count -> (long) count).toArray();
    Distribution ends = new Distribution();
    ends.add(Tensor.ofFloats(TensorType.of(DType.FLOAT32, 2), low, high));
    if (counts.length != ends.bins() || Arrays.stream(counts).anyMatch(count -> count < 0)) {
      return Optional.empty();
    }
    ObservedValues seen = new ObservedValues();
    seen.samples = (int) array[0];
    seen.values.addBins(low, high, counts);
    return Optional.of(seen);
  }

  /** Whether the values tell what new samples may bring. Those of a constant do not. */
  public boolean showsTails() {
    return samples >= FEWEST_SAMPLES;
  }

  public Distribution values() {
    return values;
  }

  /** How far below 0 all samples but one stayed, or infinity if there were too few. */
  public double runnerUpBelow() {
    return runnerUp(lows);
  }

  public double runnerUpAbove() {
    return runnerUp(highs);
  }

  private static double runnerUp(List<Double> extremes) {
    return extremes.size() < FEWEST_SAMPLES ? Double.POSITIVE_INFINITY : extremes.get(1);
  }
}
