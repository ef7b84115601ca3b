package dev.tosail.internal.kernels;

/**
 * The innermost loops. They are few and small because a compile is too short to warm up many.
 *
 * <p>Each lane does the same arithmetic in the same order, so the results do not depend on the
 * vector length, nor on the implementation if the processor has a fused multiply-add.
 */
interface Loops {
  Loops BEST = Platform.bestLoops();

  /** Six rows would fit AVX2's registers too, but JDK 17 often spills them and halves the speed. */
  int TILE_ROWS = 4;

  /** At least the lanes of any vector: see {@link #binSlots}. */
  int ZERO_SLOTS = 64;

  int tileWidth();

  int stripWidth();

  /**
   * Multiplies matrices into a tile of {@link #TILE_ROWS} by {@link #tileWidth}.
   *
   * @param a has columns of {@code TILE_ROWS}: the initial sums, then one column for each row of
   *     {@code b}
   * @param b has its row {@code k} at {@code bAt + offsets[k]}
   * @param c receives row {@code i} at {@code cAt + i * cStride}
   */
  void tile(float[] a, float[] b, int bAt, int[] offsets, float[] c, int cAt, int cStride);

  /** Like {@link #tile}, for a single row of {@link #stripWidth}. */
  void strip(float[] a, float[] b, int bAt, int[] offsets, float[] c, int cAt);

  /** Like {@link #strip}, but takes the maximum over the rows of {@code b}. */
  void maxStrip(float[] b, int bAt, int[] offsets, float[] c, int cAt);

  /** The least and greatest of some values. If any is not finite, neither is one of these. */
  Range range(float[] values, int from, int to);

  /**
   * Writes from the start of {@code slots} where to count each of some finite values: its bin of
   * width {@code 2^widthExponent}, plus {@code origin}. Zeros are spread over the slots below
   * {@link #ZERO_SLOTS}, since successive additions to one counter would wait for each other.
   */
  void binSlots(float[] values, int from, int to, int widthExponent, int origin, int[] slots);
}
