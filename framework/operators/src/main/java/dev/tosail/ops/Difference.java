package dev.tosail.ops;

import dev.tosail.ir.Tensor;

/** Adds up how far tensors lie from the ones that were expected. */
public final class Difference {
  private double signal;
  private double noise;
  private double response;
  private double overlap;
  private long equal;
  private long count;

  /** Takes in a pair of tensors of real values or plain integers. */
  public Difference add(Tensor expected, Tensor actual) {
    float[] wanted = expected.borrowFloats();
    float[] got = actual.borrowFloats();
    for (int i = 0; i < wanted.length; i++) {
      boolean same = wanted[i] == got[i] || (Float.isNaN(wanted[i]) && Float.isNaN(got[i]));
      double error = same ? 0 : (double) wanted[i] - got[i];
      noise += Double.isNaN(error) ? Double.POSITIVE_INFINITY : error * error;
      equal += same ? 1 : 0;
      if (Float.isFinite(wanted[i])) {
        signal += (double) wanted[i] * wanted[i];
        response += (double) got[i] * got[i];
        overlap += (double) wanted[i] * got[i];
      }
    }
    count += wanted.length;
    return this;
  }

  /** The power of the error, as a share of the signal's. */
  public double noise() {
    return noise == 0 ? 0 : noise / signal;
  }

  /** The cosine of the angle between all expected values and all actual ones. */
  public double cosine() {
    double cosine = overlap / Math.sqrt(signal * response);
    return noise == 0 ? 1 : Double.isFinite(cosine) ? cosine : 0;
  }

  /** The share of elements that are equal. */
  public double agreement() {
    return count == 0 ? 1 : (double) equal / count;
  }

  /** The ratio of signal to noise, for a share of noise. */
  public static double decibels(double noise) {
    return -10 * Math.log10(noise);
  }
}
