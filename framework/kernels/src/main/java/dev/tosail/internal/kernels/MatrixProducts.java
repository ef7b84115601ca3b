package dev.tosail.internal.kernels;

import java.util.List;

/**
 * Products of matrices {@code [rows, depth]} and {@code [depth, columns]}, a pair for each batch.
 */
public record MatrixProducts(int batches, int rows, int depth, int columns) {
  /** Multiplies floats. */
  public float[] of(float[] left, float[] right) {
    requireSizes(left.length, right.length);
    float[] out = new float[Sizes.product(batches, rows, columns)];
    Parallel.forEach(
        batches,
        (long) rows * depth * columns / 8,
        () ->
            batch ->
                new FloatLinear(panels(right, batch), new float[0])
                    .run(left, out, batch * rows, rows));
    return out;
  }

  /** Multiplies codes of at most 16 bits, less their zero points, exactly. */
  public long[] of(int[] left, int leftZeroPoint, int[] right, int rightZeroPoint) {
    requireSizes(left.length, right.length);
    long[] out = new long[Sizes.product(batches, rows, columns)];
    List<Digits> lefts = Digits.of(left, leftZeroPoint);
    List<Digits> rights = Digits.of(right, rightZeroPoint);
    Parallel.forEach(
        batches,
        (long) rows * depth * columns / 8,
        () ->
            batch -> {
              for (Digits other : rights) {
                ExactProduct product = new ExactProduct(panels(other.values(), batch), rows);
                for (Digits factor : lefts) {
                  long place = (long) factor.place() * other.place();
                  product.accumulate(factor.values(), batch * rows, rows, place, out, batch * rows);
                }
              }
            });
    return out;
  }

  private Panels panels(float[] right, int batch) {
    return Panels.ofRows(right, batch * depth * columns, depth, columns);
  }

  private void requireSizes(int left, int right) {
    Sizes.require("the left operand", left, Sizes.product(batches, rows, depth));
    Sizes.require("the right operand", right, Sizes.product(batches, depth, columns));
  }
}
