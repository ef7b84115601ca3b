package dev.tosail.internal.ops;

/** The Gauss error function, to well beyond float32's precision. */
public final class ErrorFunction {
  private ErrorFunction() {}

  /**
   * Sums the series 2/sqrt(pi) * exp(-x^2) * (x + 2x^3/3 + 4x^5/15 + ...), whose terms share a sign
   * and so cannot cancel.
   */
  public static double erf(double x) {
    if (Math.abs(x) > 6) {
      return Math.signum(x);
    }
    double sum = x;
    double term = x;
    for (int odd = 3; Math.abs(term) > 1e-15 * Math.abs(sum); odd += 2) {
      term *= 2 * x * x / odd;
      sum += term;
    }
    return 2 / Math.sqrt(Math.PI) * Math.exp(-x * x) * sum;
  }
}
