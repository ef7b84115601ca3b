package dev.tosail.internal.kernels;

import static dev.tosail.internal.kernels.Loops.TILE_ROWS;

import java.util.function.IntConsumer;

/**
 * A fully connected float layer, prepared once and run from any number of threads.
 *
 * <p>A single row takes a whole tile too: reading the weights is what limits it.
 */
public final class FloatLinear {
  /** The tiles of rows that pass over a panel while it is in the cache. */
  private static final int BLOCK_TILES = 12;

  private static final int BLOCK_ROWS = BLOCK_TILES * TILE_ROWS;

  private final int inFeatures;
  private final Panels panels;
  private final int[] offsets;
  private final float[] bias;

  FloatLinear(int inFeatures, Panels.Source weights, float[] bias) {
    this.inFeatures = inFeatures;
    this.bias = bias.clone();
    panels = new Panels(inFeatures, bias.length, weights);
    offsets = Panels.offsets(inFeatures);
  }

  /** Prepares a layer with one bias for each output feature. The arrays are not kept. */
  public static FloatLinear prepare(
      int inFeatures, int outFeatures, float[] weightsOutByIn, float[] bias) {
    Sizes.require("the weights", weightsOutByIn.length, Sizes.product(outFeatures, inFeatures));
    Sizes.require("the bias", bias.length, outFeatures);
    return new FloatLinear(inFeatures, i -> weightsOutByIn[i], bias);
  }

  /** Maps each row of input features to a row of output features. */
  public float[] run(float[] x, int rows) {
    Sizes.require("the input", x.length, Sizes.product(rows, inFeatures));
    float[] out = new float[Sizes.product(rows, bias.length)];
    int tiles = Math.min(BLOCK_TILES, Sizes.ceilDiv(rows, TILE_ROWS));
    int items = Sizes.ceilDiv(rows, BLOCK_ROWS) * panels.count();
    Parallel.forEach(
        items, (long) tiles * TILE_ROWS * inFeatures, () -> new Worker(x, rows, tiles, out));
    return out;
  }

  /** Computes one panel for one block of rows. Neighbouring items share the block. */
  private final class Worker implements IntConsumer {
    private final float[] x;
    private final int rows;
    private final float[] out;
    private final float[][] operands;
    private final float[] tile = new float[TILE_ROWS * Panels.WIDTH];
    private int loaded = -1;

    Worker(float[] x, int rows, int tiles, float[] out) {
      this.x = x;
      this.rows = rows;
      this.out = out;
      operands = new float[tiles][(1 + inFeatures) * TILE_ROWS];
    }

    @Override
    public void accept(int item) {
      int panel = item % panels.count();
      int first = item / panels.count() * BLOCK_ROWS;
      int count = Math.min(BLOCK_ROWS, rows - first);
      if (loaded != first) {
        for (int row = 0; row < count; row++) {
          load(first + row, operands[row / TILE_ROWS], row % TILE_ROWS);
        }
        loaded = first;
      }
      for (int row = 0; row < count; row += TILE_ROWS) {
        panels.multiply(operands[row / TILE_ROWS], panel, 0, offsets, tile);
        store(first + row, Math.min(TILE_ROWS, count - row), panel);
      }
    }

    private void load(int row, float[] operand, int tileRow) {
      for (int k = 0; k < inFeatures; k++) {
        operand[(k + 1) * TILE_ROWS + tileRow] = x[row * inFeatures + k];
      }
    }

    private void store(int first, int count, int panel) {
      int feature = panel * Panels.WIDTH;
      for (int row = 0; row < count; row++) {
        int to = (first + row) * bias.length + feature;
        for (int lane = 0; lane < panels.width(panel); lane++) {
          out[to + lane] = tile[row * Panels.WIDTH + lane] + bias[feature + lane];
        }
      }
    }
  }
}
