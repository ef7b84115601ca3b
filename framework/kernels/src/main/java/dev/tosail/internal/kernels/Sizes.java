package dev.tosail.internal.kernels;

/** Arithmetic on array sizes. */
final class Sizes {
  private Sizes() {}

  static int ceilDiv(int dividend, int divisor) {
    return -Math.floorDiv(-dividend, divisor);
  }

  /** Room for some floats. Lines that lie so far apart do not compete for the same cache sets. */
  static int oddCacheLines(int floats) {
    return (ceilDiv(floats, 16) | 1) * 16;
  }

  static int roundUp(int size, int multiple) {
    return ceilDiv(size, multiple) * multiple;
  }

  /** Throws rather than overflow. */
  static int product(int... factors) {
    int product = 1;
    for (int factor : factors) {
      product = Math.multiplyExact(product, factor);
    }
    return product;
  }

  static void require(String array, int length, int expected) {
    if (length != expected) {
      throw new IllegalArgumentException(
          "expected " + expected + " elements in " + array + ", but found " + length);
    }
  }
}
