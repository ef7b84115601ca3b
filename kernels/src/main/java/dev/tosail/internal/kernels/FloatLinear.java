package dev.tosail.internal.kernels;

import static dev.tosail.internal.kernels.Loops.TILE_ROWS;

import java.util.Arrays;

/**
 * A fully connected float layer, prepared once and run from any number of threads.
 *
 * <p>A single row takes a whole tile too: reading the weights is what limits it.
 */
public final class FloatLinear {
  /** The rows that pass over a panel while it is in the cache. */
  private static final int BLOCK_ROWS = 12 * TILE_ROWS;

  private final Panels panels;
  private final int[] offsets;
  private final float[] bias;

  FloatLinear(Panels panels, float[] bias) {
    this.panels = panels;
    this.bias = Arrays.copyOf(bias, panels.count() * Panels.WIDTH);
    offsets = Panels.offsets(panels.depth());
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
    int tiles = Sizes.ceilDiv(rows, TILE_ROWS);
    int blockRows = Sizes.ceilDiv(tiles, Math.max(1, blocks)) * TILE_ROWS;
    Parallel.forEach(
        blocks * panels.count(),
        (long) blockRows * panels.depth(),
        () -> {
          float[] edge = new float[TILE_ROWS * Panels.WIDTH];
          return item -> {
            int from = item / panels.count() * blockRows;
            multiply(
                x,
                out,
                first + from,
                Math.min(blockRows, rows - from),
                item % panels.count(),
                edge);
          };
        });
  }

  /** A tile that would reach beyond the result goes through {@code edge}. */
  private void multiply(float[] x, float[] out, int first, int rows, int panel, float[] edge) {
    int depth = panels.depth();
    int columns = panels.columns();
    int column = panel * Panels.WIDTH;
    int width = panels.width(panel);
    for (int row = first, end = first + rows; row < end; ) {
      // A row that is left over fills a tile with copies of itself.
      int count = end - row >= TILE_ROWS ? TILE_ROWS : 1;
      boolean isWhole = width == Panels.WIDTH;
      int stride = count == 1 ? 0 : 1;
      int to = row * columns + column;
      Loops.BEST.tile(
          x,
          row * depth,
          stride * depth,
          panels.packed(),
          panels.at(panel, 0),
          offsets,
          bias,
          column,
          0,
          isWhole ? out : edge,
          isWhole ? to : 0,
          stride * (isWhole ? columns : Panels.WIDTH));
      for (int i = 0; i < count && !isWhole; i++) {
        System.arraycopy(edge, i * Panels.WIDTH, out, to + i * columns, width);
      }
      row += count;
    }
  }
}
