package dev.tosail.internal.kernels;

/**
 * The innermost loops. They are few and small because a compile is too short to warm up many.
 *
 * <p>Each lane does the same arithmetic in the same order, so the results do not depend on the
 * vector length, nor on the implementation if the processor has a fused multiply-add.
 */
interface Loops {
  Loops PLAIN = new PlainLoops();
  Loops BEST = Platform.bestLoops();

  /** The most terms that one call of {@link #tile} adds to a sum. */
  int TERMS = 256;

  /** At least the lanes of any vector: see {@link #binSlots}. */
  int ZERO_SLOTS = 64;

  /**
   * The most elements for one call of an elementwise loop. Short calls get it compiled sooner, and
   * leave its result in the cache for the next.
   */
  int RUN = 256;

  /** The loops for so many elements. Vector loops take only whole runs, and so have no tails. */
  static Loops forRun(int length) {
    return length == RUN ? BEST : PLAIN;
  }

  int tileRows();

  int tileWidth();

  int stripWidth();

  /**
   * Adds the product of two matrices to a tile of {@link #tileRows} by {@link #tileWidth}.
   *
   * @param a has its row {@code i} at {@code i * TERMS}
   * @param b has its row {@code k} at {@code bAt + offsets[k]}
   * @param start has the initial sums of row {@code i} at {@code startAt + i * startStride}
   * @param c receives row {@code i} at {@code cAt + i * cStride}
   */
  void tile(
      float[] a,
      float[] b,
      int bAt,
      int[] offsets,
      float[] start,
      int startAt,
      int startStride,
      float[] c,
      int cAt,
      int cStride);

  /** Like {@link #tile}, for a single row of {@link #stripWidth}. */
  void strip(
      float[] a, int aAt, float[] b, int bAt, int[] offsets, float start, float[] c, int cAt);

  /** Like {@link #strip}, but takes the maximum over the rows of {@code b}. */
  void maxStrip(float[] b, int bAt, int[] offsets, float[] c, int cAt);

  /**
   * Lowers each of the first {@link #ZERO_SLOTS} of {@code lows}, and raises each of {@code highs},
   * so that together they cover the {@linkplain Range#rank ranks} of some values.
   */
  void extremes(float[] values, int at, int length, int[] lows, int[] highs);

  /**
   * Writes from the start of {@code slots} where to count each of some finite values: its bin of
   * width {@code 2^widthExponent}, plus {@code origin}. Zeros are spread over the slots below
   * {@link #ZERO_SLOTS}, since successive additions to one counter would wait for each other.
   */
  void binSlots(float[] values, int at, int length, int widthExponent, int origin, int[] slots);

  /**
   * Writes {@code x * p(min(x * x, limit))} at the index of each x.
   *
   * @param coefficients of p, that of the highest power first
   */
  void oddPolynomial(float[] coefficients, float limit, float[] x, int at, int length, float[] y);

  /** Replaces values by their exponentials: see {@link Exponential}. */
  void exp(float[] values, int at, int length);
}
