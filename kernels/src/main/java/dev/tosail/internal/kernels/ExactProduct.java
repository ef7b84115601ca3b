package dev.tosail.internal.kernels;

/**
 * Multiplies matrices of {@link Digits} on the float tile, exactly: {@link Loops#TERMS} of their
 * products add up to an integer of at most 24 bits, which a float holds. One thread's scratch
 * memory.
 */
final class ExactProduct {
  /** The rows that pass over a piece of a panel while that is in the cache. */
  static final int BLOCK_ROWS = 32;

  private final Panels right;
  private final int[][] chunks;
  private final Factors factors = new Factors(BLOCK_ROWS);
  private final float[] zeros = new float[Panels.WIDTH];
  private final float[] tile = new float[BLOCK_ROWS * Panels.WIDTH];

  ExactProduct(Panels right) {
    this.right = right;
    chunks = right.chunks();
  }

  /** Adds {@code place} times the products of some rows of {@code left} to some of {@code out}. */
  void accumulate(float[] left, int first, int rows, long place, long[] out, int firstOut) {
    int depth = right.depth();
    for (int row = 0; row < rows; row += BLOCK_ROWS) {
      int count = Math.min(BLOCK_ROWS, rows - row);
      int term = 0;
      for (int[] chunk : chunks) {
        factors.load(left, (first + row) * depth + term, depth, count, chunk.length);
        for (int panel = 0; panel < right.count(); panel++) {
          factors.multiply(
              right.packed(), right.at(panel, 0), chunk, zeros, 0, 0, tile, 0, Panels.WIDTH);
          addTile(place, count, panel, out, firstOut + row);
        }
        term += chunk.length;
      }
    }
  }

  private void addTile(long place, int rows, int panel, long[] out, int first) {
    int width = right.width(panel);
    for (int row = 0; row < rows; row++) {
      int to = (first + row) * right.columns() + panel * Panels.WIDTH;
      for (int lane = 0; lane < width; lane++) {
        out[to + lane] += place * (int) tile[row * Panels.WIDTH + lane];
      }
    }
  }
}
