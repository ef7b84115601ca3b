package dev.tosail.ops;

/** Raises values to a fixed power. */
public record Power(double exponent) implements Pointwise {
  @Override
  public double at(double x) {
    if (Math.abs(exponent) == 0.5) {
      // PyTorch takes a root for these, which differs at minus infinity and minus 0.
      return exponent > 0 ? Math.sqrt(x) : 1 / Math.sqrt(x);
    }
    return Math.pow(x, exponent);
  }
}
