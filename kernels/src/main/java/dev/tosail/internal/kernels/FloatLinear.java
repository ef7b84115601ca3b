package dev.tosail.internal.kernels;

import java.util.Arrays;

/**
 * A fully connected float layer, prepared once and run from any number of threads.
 *
 * <p>A single row takes a whole tile too: reading the weights is what limits it.
 */
public final class FloatLinear {
  /** The rows that pass over a piece of a panel while that is in the first-level cache. */
  private static final int BLOCK_ROWS = 48;

  /** The panels that one copy of the rows serves. */
  private static final int BLOCK_PANELS = Math.max(1, 128 / Panels.WIDTH);

  private static final int BLOCK_COLUMNS = BLOCK_PANELS * Panels.WIDTH;

  private final Panels panels;
  private final int[][] chunks;
  private final float[] bias;

  FloatLinear(Panels panels, float[] bias) {
    this.panels = panels;
    this.bias = Arrays.copyOf(bias, panels.count() * Panels.WIDTH);
    chunks = panels.chunks();
  }

  /** Prepares a layer with one bias for each output feature. The arrays are not kept. */
  public static FloatLinear prepare(
      int inFeatures, int outFeatures, float[] weightsOutByIn, float[] bias) {
    Sizes.require("the weights", weightsOutByIn.length, Sizes.product(outFeatures, inFeatures));
    Sizes.require("the bias", bias.length, outFeatures);
    return new FloatLinear(Panels.ofColumns(weightsOutByIn, inFeatures, outFeatures), bias);
  }

  /** Maps each row of input features to a row of output features. */
  public float[] run(float[] x, int rows) {
    Sizes.require("the input", x.length, Sizes.product(rows, panels.depth()));
    float[] out = new float[Sizes.product(rows, panels.columns())];
    run(x, out, 0, rows);
    return out;
  }

  /** Computes some rows of {@code out} from the same rows of {@code x}. */
  void run(float[] x, float[] out, int first, int rows) {
    int blocks = Sizes.ceilDiv(rows, BLOCK_ROWS);
    int blockRows = Factors.inWholeTiles(Sizes.ceilDiv(rows, Math.max(1, blocks)));
    int across = Sizes.ceilDiv(panels.count(), BLOCK_PANELS);
    Parallel.forEach(
        blocks * across,
        (long) blockRows * panels.depth() * Math.min(BLOCK_PANELS, panels.count()),
        () -> {
          Factors factors = new Factors(blockRows);
          float[] sums = new float[blockRows * BLOCK_COLUMNS];
          return item -> {
            int from = item / across * blockRows;
            int count = Math.min(blockRows, rows - from);
            int panel = item % across * BLOCK_PANELS;
            multiply(x, first + from, count, panel, factors, sums);
            store(sums, count, out, first + from, panel * Panels.WIDTH);
          };
        });
  }

  private void multiply(
      float[] x, int first, int rows, int firstPanel, Factors factors, float[] sums) {
    int depth = panels.depth();
    int term = 0;
    for (int[] chunk : chunks) {
      factors.load(x, first * depth + term, depth, rows, chunk.length);
      for (int i = 0; i < BLOCK_PANELS && firstPanel + i < panels.count(); i++) {
        int to = i * Panels.WIDTH;
        boolean isFirst = term == 0;
        factors.multiply(
            panels.packed(),
            panels.at(firstPanel + i, 0),
            chunk,
            isFirst ? bias : sums,
            isFirst ? firstPanel * Panels.WIDTH + to : to,
            isFirst ? 0 : BLOCK_COLUMNS,
            sums,
            to,
            BLOCK_COLUMNS);
      }
      term += chunk.length;
    }
  }

  private void store(float[] sums, int rows, float[] out, int first, int column) {
    int columns = panels.columns();
    int width = Math.min(BLOCK_COLUMNS, columns - column);
    for (int row = 0; row < rows; row++) {
      System.arraycopy(sums, row * BLOCK_COLUMNS, out, (first + row) * columns + column, width);
    }
  }
}
