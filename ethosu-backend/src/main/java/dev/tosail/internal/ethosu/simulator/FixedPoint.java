package dev.tosail.internal.ethosu.simulator;

import dev.tosail.internal.ethosu.stream.Scale;

/** The NPU's products with fixed-point factors. */
final class FixedPoint {
  private FixedPoint() {}

  /** Scales each value in place. */
  static void scale(long[] values, Scale scale) {
    for (int i = 0; !scale.isOne() && i < values.length; i++) {
      values[i] = scale(values[i], scale.multiplier(), scale.shift(), scale);
    }
  }

  /** A value times {@code multiplier / 2^shift}, rounded as a scale says. */
  static long scale(long value, long multiplier, int shift, Scale mode) {
    long product = Math.multiplyExact(value, multiplier);
    if (shift == 0) {
      return product;
    }
    long half = 1L << (shift - 1);
    Scale.Rounding rounding = mode.rounding();
    if (rounding == Scale.Rounding.NATURAL) {
      return (product + half) >> shift;
    }
    if (rounding == Scale.Rounding.DOUBLE) {
      int first = 31 - mode.doubleRoundingShift();
      long nudge = shift > first ? (1L << first) >> 1 : 0;
      return (product + half + (value < 0 ? -nudge : nudge)) >> shift;
    }
    if (rounding == Scale.Rounding.FLOOR) {
      return product >> shift;
    }
    throw Untested.mode("rounds in the mode " + rounding);
  }
}
