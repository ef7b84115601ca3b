package dev.tosail.internal.ops;

import dev.tosail.ir.Shape;

/**
 * A tensor seen as rows along one axis: {@code count} rows of {@code length} elements that lie
 * {@code step} apart.
 */
public record Rows(int count, int length, int step) {
  public static Rows along(Shape shape, int axis) {
    return new Rows(
        shape.with(axis, 1).size(), shape.dim(axis), shape.size(axis + 1, shape.rank()));
  }

  /**
   * Where an element of a row lies. Rows are numbered like the elements of a reduction's result.
   */
  public int at(int row, int element) {
    return (row / step * length + element) * step + row % step;
  }

  /** For each row, the index of its first element that no other beats. */
  public int[] best(Comparison beats) {
    int[] best = new int[count];
    for (int row = 0; row < count; row++) {
      for (int i = 1; i < length; i++) {
        if (beats.test(at(row, i), at(row, best[row]))) {
          best[row] = i;
        }
      }
    }
    return best;
  }

  /** Compares the elements at two positions. */
  public interface Comparison {
    boolean test(int challenger, int holder);
  }
}
