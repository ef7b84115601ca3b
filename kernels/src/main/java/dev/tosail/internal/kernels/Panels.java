package dev.tosail.internal.kernels;

/**
 * A matrix as right operands of {@link Loops#tile}: panels that are each a tile's width of columns.
 */
final class Panels {
  static final int WIDTH = Loops.BEST.tileWidth();

  private static final int CHUNK_FLOATS = 4096;

  private final int depth;
  private final int columns;
  private final float[] packed;

  private Panels(int depth, int columns) {
    this.depth = depth;
    this.columns = columns;
    packed = new float[Sizes.product(count(), depth, WIDTH)];
  }

  /** Of a matrix that is stored row by row, from an index on. */
  static Panels ofRows(float[] matrix, int at, int depth, int columns) {
    Panels panels = new Panels(depth, columns);
    for (int panel = 0; panel < panels.count(); panel++) {
      int width = panels.width(panel);
      for (int k = 0; k < depth; k++) {
        System.arraycopy(
            matrix, at + k * columns + panel * WIDTH, panels.packed, panels.at(panel, k), width);
      }
    }
    return panels;
  }

  /** Of a matrix that is stored column by column, as weights are. */
  static Panels ofColumns(float[] matrix, int depth, int columns) {
    Panels panels = new Panels(depth, columns);
    Parallel.forEach(columns, 2L * depth, () -> column -> panels.packColumn(matrix, column));
    return panels;
  }

  private void packColumn(float[] matrix, int column) {
    int from = column * depth;
    int to = at(column / WIDTH, 0) + column % WIDTH;
    for (int k = 0; k < depth; k++) {
      packed[to + k * WIDTH] = matrix[from + k];
    }
  }

  /** The offsets of a panel's rows, in pieces that fit the first-level cache. */
  int[][] chunks() {
    int[] offsets = new int[depth];
    for (int k = 0; k < depth; k++) {
      offsets[k] = k * WIDTH;
    }
    return Factors.split(offsets, CHUNK_FLOATS / WIDTH);
  }

  float[] packed() {
    return packed;
  }

  /** Where a row of a panel lies in {@link #packed}. */
  int at(int panel, int row) {
    return (panel * depth + row) * WIDTH;
  }

  int depth() {
    return depth;
  }

  int columns() {
    return columns;
  }

  int count() {
    return Sizes.ceilDiv(columns, WIDTH);
  }

  /** How many columns a panel really has. */
  int width(int panel) {
    return Math.min(WIDTH, columns - panel * WIDTH);
  }
}
