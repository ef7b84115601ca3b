package dev.tosail.internal.kernels;

/**
 * The constants with which the loops compute {@code e^x} to about one unit in the last place. With
 * n the nearest integer to {@code x / ln 2}, it is {@code 2^n} times the series of {@code e^(x - n
 * ln 2)}.
 */
final class Exponential {
  /** Beyond these, the result is 0 or infinite. */
  static final float LOWEST = -104;

  static final float HIGHEST = 89;
  static final float LOG2_E = (float) (1 / Math.log(2));

  /** The first part has so few bits that its product with n is exact. */
  static final float LN2_HIGH = (float) (Math.rint(Math.log(2) * 0x1p12) / 0x1p12);

  static final float LN2_LOW = (float) (Math.log(2) - LN2_HIGH);

  /** Adding this rounds to an integer, and leaves it in the lowest bits. */
  static final float WHOLE = 0x1.8p23f;

  /** Takes those bits to the sum of two exponent fields. One could not reach the range's ends. */
  static final int TO_FIELDS = 2 * Float.MAX_EXPONENT - Float.floatToRawIntBits(WHOLE);

  static final int FRACTION_BITS = 23;
  // The series' coefficients, by their powers.
  static final float C2 = 1f / 2;
  static final float C3 = C2 / 3;
  static final float C4 = C3 / 4;
  static final float C5 = C4 / 5;
  static final float C6 = C5 / 6;
  static final float C7 = C6 / 7;

  private Exponential() {}
}
