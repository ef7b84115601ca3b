package dev.tosail.internal.kernels;

import java.util.Arrays;
import java.util.function.IntToLongFunction;

/**
 * Counts values in equal bins that span both them and zero. Thread-safe.
 *
 * <p>The width is the least normal power of two that needs at most 4096 bins, and zero is an edge.
 * So growing merges whole bins, and the state depends only on the values seen, never on their
 * order. A value on an edge belongs to the bin further from zero. Zeros and non-finite values go in
 * no bin.
 */
public final class Histogram {
  private static final int MAX_BINS = 4096;

  /** Values are read twice, so they are taken in parts that stay in the cache. */
  private static final int PART = 1 << 16;

  /** Short calls get the loops compiled sooner. */
  private static final int RUN = 1 << 8;

  private Range range = Range.EMPTY;
  private boolean sawNonFinite;
  private Grid grid = Grid.covering(Range.EMPTY);
  private long[] counts = new long[0];

  /** Counts the values. */
  public void add(float[] values) {
    Parallel.forEach(
        Sizes.ceilDiv(values.length, PART),
        2L * PART,
        () ->
            part -> {
              int from = part * PART;
              addPart(values, from, from + Math.min(PART, values.length - from));
            });
  }

  /** Counts all that another histogram has seen. */
  public void add(Histogram other) {
    // Holding both locks could deadlock with a merge in the other direction.
    Histogram copy = new Histogram();
    synchronized (other) {
      copy.merge(other);
    }
    synchronized (this) {
      merge(copy);
    }
  }

  /** Counts all that a histogram has seen which had these extremes, and these counts. */
  public synchronized void addBins(float min, float max, long[] binCounts) {
    Range seen = new Range(min, max);
    cover(seen);
    pour(bin -> binCounts[bin], Grid.covering(seen));
  }

  /** Whether no finite value was seen. After zeros alone it is not empty, but has no bins. */
  public synchronized boolean isEmpty() {
    return range.equals(Range.EMPTY);
  }

  /** The least finite value seen; positive infinity if empty. */
  public synchronized float min() {
    return range.min();
  }

  /** The greatest finite value seen; negative infinity if empty. */
  public synchronized float max() {
    return range.max();
  }

  public synchronized boolean sawNonFinite() {
    return sawNonFinite;
  }

  public synchronized int bins() {
    return counts.length;
  }

  public synchronized long count(int bin) {
    return counts[bin];
  }

  public synchronized double lowerEdge(int bin) {
    return (grid.first + bin) * binWidth();
  }

  public synchronized double binWidth() {
    return Math.scalb(1.0, grid.widthExponent);
  }

  private void addPart(float[] values, int from, int to) {
    Range seen = Range.EMPTY;
    for (int at = from; at < to; at += RUN) {
      seen = seen.union(Loops.BEST.range(values, at, Math.min(at + RUN, to)));
    }
    if (!seen.isFinite()) {
      synchronized (this) {
        sawNonFinite = true;
      }
      add(finite(values, from, to));
      return;
    }
    Grid own = Grid.covering(seen);
    int[] tally = new int[Loops.ZERO_SLOTS + own.bins];
    int[] slots = new int[RUN];
    for (int at = from; at < to; at += RUN) {
      int length = Math.min(RUN, to - at);
      Loops.BEST.binSlots(
          values, at, at + length, own.widthExponent, Loops.ZERO_SLOTS - own.first, slots);
      increment(tally, slots, length);
    }
    synchronized (this) {
      cover(seen);
      pour(bin -> tally[Loops.ZERO_SLOTS + bin], own);
    }
  }

  private static void increment(int[] tally, int[] slots, int length) {
    for (int i = 0; i < length; i++) {
      tally[slots[i]]++;
    }
  }

  private static float[] finite(float[] values, int from, int to) {
    float[] finite = new float[to - from];
    int count = 0;
    for (int i = from; i < to; i++) {
      if (Float.isFinite(values[i])) {
        finite[count++] = values[i];
      }
    }
    return Arrays.copyOf(finite, count);
  }

  private void merge(Histogram other) {
    sawNonFinite |= other.sawNonFinite;
    cover(other.range);
    pour(other::count, other.grid);
  }

  private void cover(Range more) {
    range = range.union(more);
    Grid oldGrid = grid;
    grid = Grid.covering(range);
    if (!grid.equals(oldGrid)) {
      long[] oldCounts = counts;
      counts = new long[grid.bins];
      pour(bin -> oldCounts[bin], oldGrid);
    }
  }

  /** Adds counts from a grid that this one covers. */
  private void pour(IntToLongFunction source, Grid finer) {
    int shift = Math.min(grid.widthExponent - finer.widthExponent, 31);
    for (int i = 0; i < finer.bins; i++) {
      counts[((finer.first + i) >> shift) - grid.first] += source.applyAsLong(i);
    }
  }

  /** Bins numbered from {@code first}, where bin 0 is the one just above zero. */
  private record Grid(int widthExponent, int first, int bins) {
    static Grid covering(Range range) {
      float below = Math.max(0, -range.min());
      float above = Math.max(0, range.max());
      int tooFine =
          Math.getExponent(Math.max(below, above)) - Integer.numberOfTrailingZeros(MAX_BINS);
      for (int exponent = Math.max(tooFine + 1, Float.MIN_EXPONENT); ; exponent++) {
        int negative = binsUpTo(below, exponent);
        int bins = negative + binsUpTo(above, exponent);
        if (bins <= MAX_BINS) {
          return new Grid(exponent, -negative, bins);
        }
      }
    }

    private static int binsUpTo(double magnitude, int widthExponent) {
      return magnitude == 0 ? 0 : (int) Math.scalb(magnitude, -widthExponent) + 1;
    }
  }
}
