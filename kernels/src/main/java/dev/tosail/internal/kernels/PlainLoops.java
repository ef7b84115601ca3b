package dev.tosail.internal.kernels;

/** The loops in scalar code, for a JVM without the Vector API. */
final class PlainLoops implements Loops {
  /** A normal float is its 24-bit significand times 2 to its exponent field less this. */
  static final int UNIT_EXPONENT = 150;

  static final int IMPLIED_BIT = 1 << 23;

  @Override
  public int tileWidth() {
    return 2;
  }

  @Override
  public int stripWidth() {
    return 4;
  }

  @Override
  public void tile(float[] a, float[] b, int bAt, int[] offsets, float[] c, int cAt, int cStride) {
    float left0 = a[0];
    float left1 = a[1];
    float left2 = a[2];
    float left3 = a[3];
    float right0 = left0;
    float right1 = left1;
    float right2 = left2;
    float right3 = left3;
    for (int k = 0; k < offsets.length; k++) {
      int column = (k + 1) * TILE_ROWS;
      float left = b[bAt + offsets[k]];
      float right = b[bAt + offsets[k] + 1];
      left0 = fma(a[column], left, left0);
      right0 = fma(a[column], right, right0);
      left1 = fma(a[column + 1], left, left1);
      right1 = fma(a[column + 1], right, right1);
      left2 = fma(a[column + 2], left, left2);
      right2 = fma(a[column + 2], right, right2);
      left3 = fma(a[column + 3], left, left3);
      right3 = fma(a[column + 3], right, right3);
    }
    c[cAt] = left0;
    c[cAt + 1] = right0;
    c[cAt + cStride] = left1;
    c[cAt + cStride + 1] = right1;
    c[cAt + 2 * cStride] = left2;
    c[cAt + 2 * cStride + 1] = right2;
    c[cAt + 3 * cStride] = left3;
    c[cAt + 3 * cStride + 1] = right3;
  }

  @Override
  public void strip(float[] a, float[] b, int bAt, int[] offsets, float[] c, int cAt) {
    float sum0 = a[0];
    float sum1 = sum0;
    float sum2 = sum0;
    float sum3 = sum0;
    for (int k = 0; k < offsets.length; k++) {
      int row = bAt + offsets[k];
      float factor = a[k + 1];
      sum0 = fma(factor, b[row], sum0);
      sum1 = fma(factor, b[row + 1], sum1);
      sum2 = fma(factor, b[row + 2], sum2);
      sum3 = fma(factor, b[row + 3], sum3);
    }
    c[cAt] = sum0;
    c[cAt + 1] = sum1;
    c[cAt + 2] = sum2;
    c[cAt + 3] = sum3;
  }

  @Override
  public void maxStrip(float[] b, int bAt, int[] offsets, float[] c, int cAt) {
    for (int lane = 0; lane < stripWidth(); lane++) {
      float max = Float.NEGATIVE_INFINITY;
      for (int offset : offsets) {
        max = Math.max(max, b[bAt + offset + lane]);
      }
      c[cAt + lane] = max;
    }
  }

  @Override
  public Range range(float[] values, int from, int to) {
    float min = Float.POSITIVE_INFINITY;
    float max = Float.NEGATIVE_INFINITY;
    for (int i = from; i < to; i++) {
      min = Math.min(min, values[i]);
      max = Math.max(max, values[i]);
    }
    return new Range(min, max);
  }

  @Override
  public void binSlots(
      float[] values, int from, int to, int widthExponent, int origin, int[] slots) {
    for (int i = 0; i < to - from; i++) {
      slots[i] = slot(values[from + i], widthExponent, origin, i);
    }
  }

  /**
   * Divides by shifting the significand, since JDK 17 cannot convert a vector of floats to ints.
   */
  static int slot(float value, int widthExponent, int origin, int position) {
    int bits = Float.floatToRawIntBits(value);
    int magnitude = bits & Integer.MAX_VALUE;
    int shift = Math.min(widthExponent + UNIT_EXPONENT - (magnitude >>> 23), 31);
    int bin = (((bits & (IMPLIED_BIT - 1)) | IMPLIED_BIT) >>> shift) ^ (bits >> 31);
    // A mask, because a branch on the zeros of a ReLU is a coin toss.
    int ifZero = (magnitude - 1) >> 31;
    return ((bin + origin) & ~ifZero) | (position & 7 & ifZero);
  }

  private static float fma(float a, float b, float c) {
    return Platform.HAS_FMA ? Math.fma(a, b, c) : a * b + c;
  }
}
