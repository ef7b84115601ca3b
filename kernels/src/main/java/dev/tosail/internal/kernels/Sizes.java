package dev.tosail.internal.kernels;

import java.util.Arrays;

/** Arithmetic on array sizes. */
final class Sizes {
  private Sizes() {}

  static int ceilDiv(int dividend, int divisor) {
    return -Math.floorDiv(-dividend, divisor);
  }

  static int roundUp(int size, int multiple) {
    return ceilDiv(size, multiple) * multiple;
  }

  /** Cuts an array into even pieces, one at least. */
  static int[][] split(int[] array, int longest) {
    int[][] pieces = new int[Math.max(1, ceilDiv(array.length, longest))][];
    long length = array.length;
    for (int i = 0; i < pieces.length; i++) {
      pieces[i] =
          Arrays.copyOfRange(
              array, (int) (length * i / pieces.length), (int) (length * (i + 1) / pieces.length));
    }
    return pieces;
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
