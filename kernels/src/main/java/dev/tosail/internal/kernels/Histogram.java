package dev.tosail.internal.kernels;

/**
 * Counts values in equal bins that reach from zero, or the least value, to zero or the greatest.
 *
 * <p>The width is the least power of two that needs at most 4096 bins, and zero is an edge. So
 * growing merges whole bins, and the state depends only on the values seen, never on their order. A
 * value on an edge belongs to the bin further from zero. Zeros and non-finite values go in no bin.
 * Thread-safe.
 */
public final class Histogram {
  private static final int MAX_BINS = 4096;

  private float min = Float.POSITIVE_INFINITY;
  private float max = Float.NEGATIVE_INFINITY;
  private boolean sawNonFinite;
  private int widthExponent = -149;
  private int first;
  private long[] counts = new long[0];

  /** Counts the values. */
  public synchronized void add(float[] values) {
    float low = min;
    float high = max;
    for (float value : values) {
      if (Float.isFinite(value)) {
        low = Math.min(low, value);
        high = Math.max(high, value);
      } else {
        sawNonFinite = true;
      }
    }
    cover(low, high);
    double scale = Math.scalb(1.0, -widthExponent);
    for (float value : values) {
      if (value != 0 && Float.isFinite(value)) {
        counts[index(value, scale) - first]++;
      }
    }
  }

  /** Counts all that another histogram has seen. */
  public void add(Histogram other) {
    Histogram copy = new Histogram();
    synchronized (other) {
      copy.merge(other);
    }
    synchronized (this) {
      merge(copy);
    }
  }

  /** Whether no finite value was seen. */
  public synchronized boolean isEmpty() {
    return min > max;
  }

  /** The least finite value seen; positive infinity if empty. */
  public synchronized float min() {
    return min;
  }

  /** The greatest finite value seen; negative infinity if empty. */
  public synchronized float max() {
    return max;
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
    return (first + bin) * binWidth();
  }

  public synchronized double binWidth() {
    return Math.scalb(1.0, widthExponent);
  }

  private void merge(Histogram other) {
    sawNonFinite |= other.sawNonFinite;
    cover(Math.min(min, other.min), Math.max(max, other.max));
    pour(other.counts, other.first, other.widthExponent);
  }

  private void cover(float low, float high) {
    min = low;
    max = high;
    int oldExponent = widthExponent;
    int oldFirst = first;
    long[] old = counts;
    while (true) {
      double scale = Math.scalb(1.0, -widthExponent);
      long below = low < 0 ? (long) Math.min(-low * scale, MAX_BINS) + 1 : 0;
      long above = high > 0 ? (long) Math.min(high * scale, MAX_BINS) + 1 : 0;
      if (below + above <= MAX_BINS) {
        first = (int) -below;
        counts = new long[(int) (below + above)];
        break;
      }
      widthExponent++;
    }
    pour(old, oldFirst, oldExponent);
  }

  private void pour(long[] source, int sourceFirst, int sourceExponent) {
    int shift = Math.min(widthExponent - sourceExponent, 31);
    for (int i = 0; i < source.length; i++) {
      counts[((sourceFirst + i) >> shift) - first] += source[i];
    }
  }

  private static int index(float value, double scale) {
    return (int) (value * scale) + (Float.floatToRawIntBits(value) >> 31);
  }
}
