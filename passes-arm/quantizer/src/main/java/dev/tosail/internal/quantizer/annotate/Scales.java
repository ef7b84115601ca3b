package dev.tosail.internal.quantizer.annotate;

import dev.tosail.ir.DType;
import dev.tosail.ir.Quantization;

/** Turns the ends of a range into a scale and a zero point. */
public final class Scales {
  /** Far below any signal, and high enough that products of scales stay normal floats. */
  private static final double SMALLEST_SCALE = 0x1p-50;

  private Scales() {}

  public static double steps(DType dtype, boolean symmetric) {
    return (double) (symmetric ? 2 * dtype.max() : dtype.max() - dtype.min());
  }

  public static Quantization spanning(double low, double high, DType dtype, boolean symmetric) {
    double width = symmetric ? 2 * Math.max(-low, high) : high - low;
    // The runtime holds scales as float32.
    double scale = (float) Math.max(width / steps(dtype, symmetric), SMALLEST_SCALE);
    return Quantization.of(
        scale, symmetric ? 0 : (int) Math.min(dtype.min() + Math.round(-low / scale), dtype.max()));
  }
}
