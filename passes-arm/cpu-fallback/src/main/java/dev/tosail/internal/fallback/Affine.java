package dev.tosail.internal.fallback;

import dev.tosail.ops.Pointwise;

/** Scales and then shifts, which one kernel does. */
public record Affine(double slope, double offset) implements Pointwise {
  @Override
  public double at(double x) {
    return slope * x + offset;
  }
}
