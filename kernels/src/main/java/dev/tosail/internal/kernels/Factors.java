package dev.tosail.internal.kernels;

import java.util.Arrays;

/**
 * A piece of a product's left operand, copied to where {@link Loops#tile} finds each row at a fixed
 * distance. That spares the tile a register and an addition for each row. One thread's scratch
 * memory.
 */
final class Factors {
  static final int TILE_ROWS = Loops.BEST.tileRows();

  private final float[][] tiles;
  private int rows;

  Factors(int mostRows) {
    tiles = new float[Sizes.ceilDiv(mostRows, TILE_ROWS)][TILE_ROWS * Loops.TERMS];
  }

  static int inWholeTiles(int rows) {
    return Sizes.ceilDiv(rows, TILE_ROWS) * TILE_ROWS;
  }

  /** Cuts the offsets of a sum's terms into even pieces, one at least, that a tile can take. */
  static int[][] split(int[] offsets, int longest) {
    int[][] pieces =
        new int[Math.max(1, Sizes.ceilDiv(offsets.length, Math.min(longest, Loops.TERMS)))][];
    long length = offsets.length;
    for (int i = 0; i < pieces.length; i++) {
      pieces[i] =
          Arrays.copyOfRange(
              offsets,
              (int) (length * i / pieces.length),
              (int) (length * (i + 1) / pieces.length));
    }
    return pieces;
  }

  /** Takes so many terms from each of some rows, which lie a stride apart. */
  void load(float[] matrix, int at, int stride, int rows, int terms) {
    this.rows = rows;
    for (int row = 0; row < rows; row++) {
      System.arraycopy(
          matrix, at + row * stride, tiles[row / TILE_ROWS], row % TILE_ROWS * Loops.TERMS, terms);
    }
  }

  /** {@link Loops#tile} on all rows. Those that fill up the last tile get results of no meaning. */
  void multiply(
      float[] b,
      int bAt,
      int[] offsets,
      float[] start,
      int startAt,
      int startStride,
      float[] c,
      int cAt,
      int cStride) {
    for (int row = 0; row < rows; row += TILE_ROWS) {
      Loops.BEST.tile(
          tiles[row / TILE_ROWS],
          b,
          bAt,
          offsets,
          start,
          startAt + row * startStride,
          startStride,
          c,
          cAt + row * cStride,
          cStride);
    }
  }
}
