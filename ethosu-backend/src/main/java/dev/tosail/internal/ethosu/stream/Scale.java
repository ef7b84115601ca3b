package dev.tosail.internal.ethosu.stream;

/**
 * A product with a fixed-point factor.
 *
 * @param doubleRoundingShift how far the first of two roundings moves down from bit 31. An operand
 *     of ADD has a left shift folded into its factor, and this undoes that for the rounding
 */
public record Scale(long multiplier, int shift, Rounding rounding, int doubleRoundingShift) {
  /** The scale that changes nothing. */
  public static final Scale ONE = times(1);

  /** The rounding modes, in the U85's order. */
  public enum Rounding {
    /** Twice, with halves away from zero, as LiteRT does. */
    DOUBLE,
    /** Halves upwards, as TOSA does. */
    NATURAL,
    DOUBLE_UPWARD,
    HALF_AWAY_FROM_ZERO,
    TOWARD_ZERO,
    FLOOR
  }

  static Scale times(long factor) {
    return new Scale(factor, 0, Rounding.NATURAL, 0);
  }

  /** The same rounding with another factor. */
  public Scale withFactor(long otherMultiplier, int otherShift) {
    return new Scale(otherMultiplier, otherShift, rounding, doubleRoundingShift);
  }

  public boolean isOne() {
    return multiplier == 1L << shift;
  }
}
