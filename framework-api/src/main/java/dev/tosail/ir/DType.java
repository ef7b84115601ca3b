package dev.tosail.ir;

import java.util.Locale;

/** The kind of a tensor's elements. */
public enum DType {
  /** 0 or 1, in a byte. */
  BOOL(8, 0, 1),
  /** An unsigned byte, such as a pixel. */
  UINT8(8, 0, 255),
  /** A weight of four bits. As in TOSA, -8 is left out. */
  INT4(4, -7, 7),
  /** A signed byte: the usual code. */
  INT8(8, Byte.MIN_VALUE, Byte.MAX_VALUE),
  /** A signed integer of 16 bits: the wide code. */
  INT16(16, Short.MIN_VALUE, Short.MAX_VALUE),
  /** A signed integer of 32 bits: a bias, a sum, or an index on the accelerator. */
  INT32(32, Integer.MIN_VALUE, Integer.MAX_VALUE),
  /** The sum of products of 16-bit codes. */
  INT48(48, -(1L << 47), (1L << 47) - 1),
  /** A signed integer of 64 bits: an index in PyTorch. */
  INT64(64, Long.MIN_VALUE, Long.MAX_VALUE),
  /** IEEE half precision. */
  FLOAT16(16, 0, 0),
  /** The upper half of a float32. */
  BFLOAT16(16, 0, 0),
  /** IEEE single precision, in which all floats are computed. */
  FLOAT32(32, 0, 0),
  /** IEEE double precision. */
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
