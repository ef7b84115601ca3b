package dev.tosail.ops;

/** Raises values to a fixed power. */
public record Power(double exponent) implements Pointwise {
  @Override
  public double at(double x) {
    return Math.pow(x, exponent);
  }
}
