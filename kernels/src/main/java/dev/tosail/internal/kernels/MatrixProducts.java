package dev.tosail.internal.kernels;

import java.util.Arrays;

/**
 * Products of matrices {@code [rows, depth]} and {@code [depth, columns]}, a pair for each batch.
 */
public record MatrixProducts(int batches, int rows, int depth, int columns) {
  /** Multiplies floats. */
  public float[] of(float[] left, float[] right) {
    requireSizes(left.length, right.length);
    float[] out = new float[Sizes.product(batches, rows, columns)];
    for (int batch = 0; batch < batches; batch++) {
      int start = batch * depth * columns;
      FloatLinear layer =
          new FloatLinear(
              depth, i -> right[start + i % depth * columns + i / depth], new float[columns]);
      float[] product =
          layer.run(
              Arrays.copyOfRange(left, batch * rows * depth, (batch + 1) * rows * depth), rows);
      System.arraycopy(product, 0, out, batch * product.length, product.length);
    }
    return out;
  }

  /** Multiplies codes of at most 16 bits, less their zero points, exactly. */
  public long[] of(int[] left, int leftZeroPoint, int[] right, int rightZeroPoint) {
    requireSizes(left.length, right.length);
    long[] out = new long[Sizes.product(batches, rows, columns)];
    Parallel.forEach(
        batches * rows,
        (long) depth * columns,
        () ->
            row -> {
              int to = row * columns;
              for (int k = 0; k < depth; k++) {
                long factor = (long) left[row * depth + k] - leftZeroPoint;
                int from = (row / rows * depth + k) * columns;
                for (int column = 0; factor != 0 && column < columns; column++) {
                  out[to + column] += factor * (right[from + column] - rightZeroPoint);
                }
              }
            });
    return out;
  }

  private void requireSizes(int left, int right) {
    Sizes.require("the left operand", left, Sizes.product(batches, rows, depth));
    Sizes.require("the right operand", right, Sizes.product(batches, depth, columns));
  }
}
