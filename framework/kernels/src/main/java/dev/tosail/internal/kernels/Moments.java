package dev.tosail.internal.kernels;

/**
 * Sums of values and of their squares. Floats add up a few terms each, and doubles the rest. One
 * thread's scratch memory.
 */
final class Moments {
  private final float[] partial = new float[2 * Loops.GROUP];
  private double squares;

  /** The mean has two parts, since it may be far larger than the deviation. */
  record Spread(float coarseMean, float fineMean, double deviation) {}

  /**
   * @param centred if not, the mean counts as 0
   * @param epsilon what is added to the mean square
   */
  Spread spread(float[] x, int start, int length, boolean centred, double epsilon) {
    float coarse = centred ? (float) (sum(x, start, length, 0) / length) : 0;
    double rest = sum(x, start, length, coarse) / length;
    double fine = centred ? rest : 0;
    return new Spread(
        coarse, (float) fine, Math.sqrt(Math.max(0, squares / length - fine * fine) + epsilon));
  }

  /** The sum of some values, each less a centre. */
  double sum(float[] x, int start, int length, float centre) {
    double sum = 0;
    double power = 0;
    int at = start;
    for (int run; (run = Loops.nextRun(start + length - at)) >= Loops.GROUP; at += run) {
      Loops.BEST.moments(x, at, run, centre, partial);
      for (int lane = 0; lane < Loops.GROUP; lane++) {
        sum += partial[lane];
        power += partial[Loops.GROUP + lane];
      }
    }
    for (; at < start + length; at++) {
      double term = (double) x[at] - centre;
      sum += term;
      power += term * term;
    }
    squares = power;
    return sum;
  }
}
