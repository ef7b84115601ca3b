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

  /** The most lanes that a vector has. Vector loops take whole groups, and so have no tails. */
  int GROUP = 16;

  /**
   * The most elements for one call of an elementwise loop. Short calls get it compiled sooner, and
   * leave its result in the cache for the next.
   */
  int RUN = 256;

  /** How many of the elements that are left go into the next call. */
  static int nextRun(int left) {
    return left < GROUP ? left : Math.min(RUN, left - left % GROUP);
  }

  /** The loops for a run of such a length. */
  static Loops forRun(int length) {
    return length < GROUP ? PLAIN : BEST;
  }

  /** A tile takes its terms in pairs, which halves the instructions that it spends on counting. */
  int TERMS_AT_ONCE = 2;

  int tileRows();

  int tileWidth();

  int stripWidth();

  /**
   * Adds the product of two matrices to a tile of {@link #tileRows} by {@link #tileWidth}.
   *
   * @param a has term {@code k} of its row {@code i} at {@code aAt + k * tileRows() + i}
   * @param b has its row {@code k} at {@code bAt + k * tileWidth()}
   * @param terms a multiple of {@link #TERMS_AT_ONCE}
   * @param start has the initial sums of row {@code i} at {@code startAt + i * startStride}
   * @param c receives row {@code i} at {@code cAt + i * cStride}
   */
  void tile(
      float[] a,
      int aAt,
      float[] b,
      int bAt,
      int terms,
      float[] start,
      int startAt,
      int startStride,
      float[] c,
      int cAt,
      int cStride);

  /** Lays out a right operand of {@link #tile} from rows at {@code bAt + offsets[k]}. */
  void gather(float[] b, int bAt, int[] offsets, float[] panel);

  /**
   * Like {@link #tile}, for a single row of {@link #stripWidth}.
   *
   * @param b has its row {@code k} at {@code bAt + offsets[k]}
   */
  void strip(
      float[] a, int aAt, float[] b, int bAt, int[] offsets, float start, float[] c, int cAt);

  /** Like {@link #strip}, but takes the maximum over the rows of {@code b}. */
  void maxStrip(float[] b, int bAt, int[] offsets, float[] c, int cAt);

  /**
   * Lowers each of the first {@link #GROUP} of {@code lows}, and raises each of {@code highs}, so
   * that together they cover the {@linkplain Range#rank ranks} of some values.
   */
  void extremes(float[] values, int at, int length, int[] lows, int[] highs);

  /**
   * For each place in a {@link #GROUP}, adds up the values at that place in whole groups, each less
   * a centre. Writes these sums, and after them those of the squares.
   */
  void moments(float[] values, int at, int length, float centre, float[] sums);

  /**
   * Writes from the start of {@code slots} where to count each of some finite values: its bin of
   * width {@code 2^widthExponent}, plus {@code origin}. Zeros are spread over the slots below
   * {@link #GROUP}, since successive additions to one counter would wait for each other.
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
