package dev.tosail.internal.kernels;

/** The least and greatest of some floats. */
record Range(float min, float max) {
  static final Range EMPTY = new Range(Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY);

  /** Turns a float's bits into an int that sorts like it, with NaNs at the ends; and back. */
  static int sortable(int bits) {
    return bits ^ (bits >> 31 >>> 1);
  }

  static Range ofSortable(int min, int max) {
    return min > max
        ? EMPTY
        : new Range(Float.intBitsToFloat(sortable(min)), Float.intBitsToFloat(sortable(max)));
  }

  boolean isFinite() {
    return Float.isFinite(min) && Float.isFinite(max);
  }

  Range union(Range other) {
    return new Range(Math.min(min, other.min), Math.max(max, other.max));
  }
}
