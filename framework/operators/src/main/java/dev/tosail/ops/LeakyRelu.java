package dev.tosail.ops;

/** Scales negative values by a slope. */
public record LeakyRelu(double slope) implements Pointwise {
  @Override
  public double at(double x) {
    return x < 0 ? slope * x : x;
  }
}
