package dev.tosail.ops;

/**
 * The exponential linear unit, of which SELU and CELU are cases.
 *
 * @param alpha how far below 0 it levels out, before scaling
 * @param scale the factor of every result
 * @param inputScale the factor of a negative operand
 */
public record Elu(double alpha, double scale, double inputScale) implements Pointwise {
  @Override
  public double at(double x) {
    return scale * (x > 0 ? x : alpha * Math.expm1(inputScale * x));
  }
}
