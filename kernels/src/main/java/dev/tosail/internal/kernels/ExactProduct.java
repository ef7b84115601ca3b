package dev.tosail.internal.kernels;

import static dev.tosail.internal.kernels.Loops.TILE_ROWS;

import java.util.Arrays;

/**
 * Multiplies rows of integers by int8 weights on the float tile, exactly. One thread's scratch
 * memory.
 *
 * <p>The rows are split into digits of base 256, and the sums into runs so short that every partial
 * sum is an integer of at most 24 bits, which a float holds.
 */
final class ExactProduct {
  static final int MAX_ROWS = 16 * TILE_ROWS;

  private static final int BASE = 256;
  private static final int MAX_TERMS = (1 << 24) / (BASE * -Byte.MIN_VALUE);

  private final Panels panels;
  private final int outputs;
  private final int[] offsets;
  private final int[] lastOffsets;
  private final float[][] operands;
  private final float[] tile = new float[TILE_ROWS * Panels.WIDTH];

  ExactProduct(Panels panels) {
    this.panels = panels;
    outputs = panels.outputs();
    offsets = Panels.offsets(Math.min(MAX_TERMS, panels.depth()));
    lastOffsets = Arrays.copyOf(offsets, panels.depth() % MAX_TERMS);
    operands = new float[MAX_ROWS / TILE_ROWS][(1 + offsets.length) * TILE_ROWS];
  }

  /**
   * Adds the products of the first {@code count} rows to {@code out}, from its row {@code first}
   * on. Consumes the rows.
   */
  void accumulate(int[][] rows, int count, long[] out, int first) {
    for (int term = 0; term < panels.depth(); term += MAX_TERMS) {
      int[] run = term + MAX_TERMS <= panels.depth() ? offsets : lastOffsets;
      boolean moreDigits = true;
      for (long place = 1; moreDigits; place *= BASE) {
        moreDigits = false;
        for (int row = 0; row < count; row++) {
          moreDigits |=
              takeDigits(rows[row], term, run.length, operands[row / TILE_ROWS], row % TILE_ROWS);
        }
        for (int panel = 0; panel < panels.count(); panel++) {
          for (int row = 0; row < count; row += TILE_ROWS) {
            panels.multiply(operands[row / TILE_ROWS], panel, term, run, tile);
            addTile(place, Math.min(TILE_ROWS, count - row), panel, out, first + row);
          }
        }
      }
    }
  }

  /** Moves the lowest digit of each value into the operand, and tells whether any has more. */
  private static boolean takeDigits(int[] row, int from, int terms, float[] operand, int tileRow) {
    int remaining = 0;
    for (int k = 0; k < terms; k++) {
      int higher = row[from + k] / BASE;
      operand[(k + 1) * TILE_ROWS + tileRow] = (float) (row[from + k] - higher * BASE);
      row[from + k] = higher;
      remaining |= higher;
    }
    return remaining != 0;
  }

  private void addTile(long place, int count, int panel, long[] out, int first) {
    for (int row = 0; row < count; row++) {
      int to = (first + row) * outputs + panel * Panels.WIDTH;
      for (int lane = 0; lane < panels.width(panel); lane++) {
        out[to + lane] += place * (long) tile[row * Panels.WIDTH + lane];
      }
    }
  }
}
