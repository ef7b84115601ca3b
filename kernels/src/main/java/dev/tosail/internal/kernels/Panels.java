package dev.tosail.internal.kernels;

import java.util.Arrays;

/**
 * A weight matrix as right operands of {@link Loops#tile}: panels that are each a tile's width of
 * outputs.
 */
final class Panels {
  static final int WIDTH = Loops.BEST.tileWidth();

  private final int depth;
  private final int outputs;
  private final float[] weights;

  /** The weights in row-major order, with a row for each output. */
  interface Source {
    float at(int index);
  }

  Panels(int depth, int outputs, Source outputsByDepth) {
    this.depth = depth;
    this.outputs = outputs;
    weights = new float[Sizes.product(count(), depth, WIDTH)];
    Parallel.forEach(count(), 2L * depth * WIDTH, () -> panel -> pack(panel, outputsByDepth));
  }

  /** The offsets with which {@link #multiply} sums {@code terms} products. */
  static int[] offsets(int terms) {
    int[] offsets = new int[terms];
    Arrays.setAll(offsets, k -> k * WIDTH);
    return offsets;
  }

  int depth() {
    return depth;
  }

  int outputs() {
    return outputs;
  }

  int count() {
    return Sizes.ceilDiv(outputs, WIDTH);
  }

  /** How many outputs a panel really has. */
  int width(int panel) {
    return Math.min(WIDTH, outputs - panel * WIDTH);
  }

  /**
   * Multiplies a left operand by a panel's rows from {@code firstTerm} on, into rows of {@link
   * #WIDTH}.
   */
  void multiply(float[] left, int panel, int firstTerm, int[] offsets, float[] tile) {
    Loops.BEST.tile(left, weights, (panel * depth + firstTerm) * WIDTH, offsets, tile, 0, WIDTH);
  }

  private void pack(int panel, Source source) {
    for (int lane = 0; lane < width(panel); lane++) {
      int from = (panel * WIDTH + lane) * depth;
      int to = panel * depth * WIDTH + lane;
      for (int k = 0; k < depth; k++) {
        weights[to + k * WIDTH] = source.at(from + k);
      }
    }
  }
}
