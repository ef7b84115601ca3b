package dev.tosail.ops;

import static dev.tosail.internal.ops.ErrorFunction.erf;

import java.util.function.DoubleUnaryOperator;

/** The pointwise functions that have no attributes, as PyTorch defines them. */
@SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
public enum Unary implements Pointwise {
  ABS(Math::abs),
  ERF(x -> erf(x)),
  EXP(Math::exp),
  GELU(x -> x * (1 + erf(x / Math.sqrt(2))) / 2),
  GELU_TANH(x -> x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x * x * x))) / 2),
  HARD_SIGMOID(x -> Math.min(Math.max(x + 3, 0), 6) / 6),
  HARD_SWISH(x -> x * Math.min(Math.max(x + 3, 0), 6) / 6),
  LOG(Math::log),
  NEGATE(x -> -x),
  RECIPROCAL(x -> 1 / x),
  RSQRT(x -> 1 / Math.sqrt(x)),
  SIGMOID(x -> 1 / (1 + Math.exp(-x))),
  SILU(x -> x / (1 + Math.exp(-x))),
  SQRT(Math::sqrt),
  TANH(Math::tanh);

  private final DoubleUnaryOperator function;

  Unary(DoubleUnaryOperator function) {
    this.function = function;
  }

  @Override
  public double at(double x) {
    return function.applyAsDouble(x);
  }
}
