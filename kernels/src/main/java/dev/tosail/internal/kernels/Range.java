package dev.tosail.internal.kernels;

/** The least and greatest of some floats. */
record Range(float min, float max) {
  static final Range EMPTY = new Range(Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY);

  boolean isFinite() {
    return Float.isFinite(min) && Float.isFinite(max);
  }

  Range union(Range other) {
    return new Range(Math.min(min, other.min), Math.max(max, other.max));
  }
}
