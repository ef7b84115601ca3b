package dev.tosail.ops;

import dev.tosail.internal.kernels.Histogram;
import dev.tosail.ir.Tensor;

/**
 * The values that a tensor took, in a few thousand bins. Threads may add at once, and the order
 * makes no difference.
 */
public final class Distribution {
  private final Histogram histogram = new Histogram();

  /** Adds a tensor's values. */
  public void add(Tensor values) {
    histogram.add(values.dequantize().borrowFloats());
  }

  /** Adds all that another distribution has seen. */
  public void add(Distribution other) {
    histogram.add(other.histogram);
  }

  /** Adds all that a distribution has seen which had this low and high, and these counts. */
  public void addBins(float low, float high, long[] counts) {
    histogram.addBins(low, high, counts);
  }

  /** The lowest finite value, or 0 if that is lower. */
  public double low() {
    return Math.min(histogram.min(), 0);
  }

  /** The highest finite value, or 0 if that is higher. */
  public double high() {
    return Math.max(histogram.max(), 0);
  }

  /** Whether there was an infinity or a NaN. */
  public boolean sawNonFinite() {
    return histogram.sawNonFinite();
  }

  /**
   * The number of bins, which are in ascending order. Zeros, which every quantization holds
   * exactly, are in none.
   */
  public int bins() {
    return histogram.bins();
  }

  /** How many values fell into a bin. */
  public long count(int bin) {
    return histogram.count(bin);
  }

  /** The middle of a bin. */
  public double centre(int bin) {
    return histogram.lowerEdge(bin) + histogram.binWidth() / 2;
  }
}
