package dev.tosail.ir;

import java.util.Locale;

/** The kind of a tensor's elements. */
public enum DType {
  BOOL(8, 0, 1),
  UINT8(8, 0, 255),
  INT4(4, -7, 7),
  INT8(8, Byte.MIN_VALUE, Byte.MAX_VALUE),
  INT16(16, Short.MIN_VALUE, Short.MAX_VALUE),
  INT32(32, Integer.MIN_VALUE, Integer.MAX_VALUE),
  INT48(48, -(1L << 47), (1L << 47) - 1),
  INT64(64, Long.MIN_VALUE, Long.MAX_VALUE),
  FLOAT16(16, 0, 0),
  BFLOAT16(16, 0, 0),
  FLOAT32(32, 0, 0),
  FLOAT64(64, 0, 0);

  private final int bits;
  private final long min;
  private final long max;

  DType(int bits, long min, long max) {
    this.bits = bits;
    this.min = min;
    this.max = max;
  }

  /** The width of one stored element. */
  public int bits() {
    return bits;
  }

  /** The lowest value of an integer type. */
  public long min() {
    return min;
  }

  /** The highest value of an integer type. */
  public long max() {
    return max;
  }

  /** Whether this is a floating-point type. */
  public boolean isFloat() {
    return min == max;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
