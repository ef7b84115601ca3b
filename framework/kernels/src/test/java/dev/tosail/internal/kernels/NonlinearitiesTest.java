package dev.tosail.internal.kernels;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.DoubleUnaryOperator;
import net.jqwik.api.Example;

class NonlinearitiesTest {
  /** Every magnitude, and a close grid where the functions bend. It ends in a part of a run. */
  private static final float[] X = new float[40_001];

  static {
    for (int i = 0; i < X.length; i++) {
      double magnitude = i < 20_000 ? i * 6e-4 : Math.exp((i - 38_000) / 400.0);
      X[i] = (float) (i % 2 == 0 ? magnitude : -magnitude);
    }
  }

  private static void assertClose(
      float[] actual, DoubleUnaryOperator exact, double relative, double ofArgument) {
    for (int i = 0; i < X.length; i++) {
      float wanted = (float) exact.applyAsDouble(X[i]);
      double allowed = relative * Math.abs(wanted) + ofArgument * Math.abs(X[i]) + 1e-36;
      if (actual[i] != wanted && !(Math.abs(actual[i] - wanted) <= allowed)) {
        assertThat(actual[i]).as("at %s", X[i]).isEqualTo(wanted);
      }
    }
  }

  @Example
  void keepNearlyAllBits() {
    assertClose(Nonlinearities.exp(X), Math::exp, 2e-7, 0);
    assertClose(Nonlinearities.sigmoid(X), x -> 1 / (1 + Math.exp(-x)), 4e-7, 0);
    assertClose(Nonlinearities.silu(X), x -> x / (1 + Math.exp(-x)), 4e-7, 0);
    assertClose(Nonlinearities.tanh(X), Math::tanh, 1e-6, 0);
    assertClose(Nonlinearities.hardSigmoid(X), x -> Math.min(Math.max(x + 3, 0), 6) / 6, 2e-7, 0);
  }

  @Example
  void gatesAreRightToTheLastBitsOfOne() {
    assertClose(Nonlinearities.gelu(X), x -> x * normal(x), 0, 3e-7);
    assertClose(
        Nonlinearities.geluTanh(X),
        x -> x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x * x * x))) / 2,
        0,
        3e-7);
  }

  /** By Simpson's rule. */
  private static double normal(double x) {
    int steps = 400;
    double step = Math.max(-8, Math.min(x, 8)) / steps;
    double sum = 0;
    for (int i = 0; i <= steps; i++) {
      sum += (i % steps == 0 ? 1 : 2 + i % 2 * 2) * Math.exp(-i * step * i * step / 2);
    }
    return 0.5 + sum * step / 3 / Math.sqrt(2 * Math.PI);
  }

  @Example
  void takeTheEndsAsPyTorchDoes() {
    float infinity = Float.POSITIVE_INFINITY;
    float[] ends = {-infinity, -1e30f, 0, 1e30f, infinity, Float.NaN};
    assertThat(Nonlinearities.exp(ends))
        .isEqualTo(new float[] {0, 0, 1, infinity, infinity, Float.NaN});
    assertThat(Nonlinearities.sigmoid(ends)).isEqualTo(new float[] {0, 0, 0.5f, 1, 1, Float.NaN});
    assertThat(Nonlinearities.tanh(ends)).isEqualTo(new float[] {-1, -1, 0, 1, 1, Float.NaN});
    assertThat(Nonlinearities.gelu(ends))
        .isEqualTo(new float[] {Float.NaN, -0f, 0, 1e30f, infinity, Float.NaN});
  }
}
