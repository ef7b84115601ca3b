package dev.tosail.internal.kernels;

import static dev.tosail.internal.kernels.Loops.TILE_ROWS;

import java.util.Arrays;

/**
 * Multiplies matrices of {@link Digits} on the float tile, exactly: the sums are split into runs so
 * short that each partial sum is an integer of at most 24 bits, which a float holds. One thread's
 * scratch memory.
 */
final class ExactProduct {
  private static final int MAX_TERMS = (1 << 24) / (Digits.BASE * Digits.BASE);

  private final Panels right;
  private final int[] offsets;
  private final int[] lastOffsets;
  private final float[] zeros = new float[Panels.WIDTH];
  private final float[] tile = new float[TILE_ROWS * Panels.WIDTH];

  ExactProduct(Panels right) {
    this.right = right;
    offsets = Panels.offsets(Math.min(MAX_TERMS, right.depth()));
    lastOffsets = Arrays.copyOf(offsets, right.depth() % MAX_TERMS);
  }

  /** Adds {@code place} times the products of some rows of {@code left} to some of {@code out}. */
  void accumulate(float[] left, int first, int rows, long place, long[] out, int firstOut) {
    int depth = right.depth();
    for (int panel = 0; panel < right.count(); panel++) {
      for (int term = 0; term < depth; term += MAX_TERMS) {
        int[] run = term + MAX_TERMS <= depth ? offsets : lastOffsets;
        for (int row = 0; row < rows; ) {
          // A row that is left over fills a tile with copies of itself.
          int count = rows - row >= TILE_ROWS ? TILE_ROWS : 1;
          Loops.BEST.tile(
              left,
              (first + row) * depth + term,
              count == 1 ? 0 : depth,
              right.packed(),
              right.at(panel, term),
              run,
              zeros,
              0,
              0,
              tile,
              0,
              Panels.WIDTH);
          addTile(place, count, panel, out, firstOut + row);
          row += count;
        }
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
