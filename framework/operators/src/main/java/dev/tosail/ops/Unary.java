package dev.tosail.ops;

import static dev.tosail.internal.ops.ErrorFunction.erf;

import dev.tosail.internal.kernels.FloatArrays;
import dev.tosail.internal.kernels.Nonlinearities;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.function.DoubleUnaryOperator;

/** The pointwise functions that have no attributes, as PyTorch defines them. */
@SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
public enum Unary implements Pointwise {
  ABS(Math::abs),
  ACOS(Math::acos),
  ACOSH(x -> Math.log(x + Math.sqrt(x - 1) * Math.sqrt(x + 1))),
  ASIN(Math::asin),
  ASINH(
      x ->
          Double.isInfinite(x)
              ? x
              : Math.copySign(Math.log1p(Math.abs(x) + x * x / (1 + Math.hypot(x, 1))), x)),
  ATAN(Math::atan),
  ATANH(x -> (Math.log1p(x) - Math.log1p(-x)) / 2),
  CEIL(Math::ceil),
  COS(Math::cos),
  COSH(Math::cosh),
  ERF(x -> erf(x)),
  EXP(Math::exp),
  EXPM1(Math::expm1),
  FLOOR(Math::floor),
  /** As in PyTorch, the error function is rounded before the sum cancels it. */
  GELU(x -> x * (1.0 + (float) erf(x / Math.sqrt(2))) / 2),
  GELU_TANH(x -> x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x * x * x))) / 2),
  HARD_SIGMOID(x -> Math.min(Math.max(x + 3, 0), 6) / 6),
  HARD_SWISH(x -> x * Math.min(Math.max(x + 3, 0), 6) / 6),
  LOG(Math::log),
  LOG1P(Math::log1p),
  NEGATE(x -> -x),
  RECIPROCAL(x -> 1 / x),
  /** Ties go to the even number. */
  ROUND(Math::rint),
  RSQRT(x -> 1 / Math.sqrt(x)),
  SIGMOID(x -> 1 / (1 + Math.exp(-x))),
  /** The sign of NaN is 0. */
  SIGN(x -> x > 0 ? 1 : x < 0 ? -1 : 0),
  SILU(x -> x / (1 + Math.exp(-x))),
  SIN(Math::sin),
  SINH(Math::sinh),
  SQRT(Math::sqrt),
  TAN(Math::tan),
  TANH(Math::tanh),
  TRUNC(x -> x < 0 ? Math.ceil(x) : Math.floor(x));

  private final DoubleUnaryOperator function;

  Unary(DoubleUnaryOperator function) {
    this.function = function;
  }

  /** Whether it takes each value to the next whole number in one direction. */
  public boolean dropsFraction() {
    return this == FLOOR || this == CEIL || this == TRUNC;
  }

  @Override
  public double at(double x) {
    return function.applyAsDouble(x);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    TensorType type = in.get(0).type();
    float[] x = in.get(0).borrowFloats();
    return switch (this) {
      case EXP -> Tensor.ofFloats(type, Nonlinearities.exp(x));
      case GELU -> Tensor.ofFloats(type, Nonlinearities.gelu(x));
      case GELU_TANH -> Tensor.ofFloats(type, Nonlinearities.geluTanh(x));
      case HARD_SIGMOID -> Tensor.ofFloats(type, Nonlinearities.hardSigmoid(x));
      case HARD_SWISH ->
          Tensor.ofFloats(type, FloatArrays.multiply(x, Nonlinearities.hardSigmoid(x)));
      case SIGMOID -> Tensor.ofFloats(type, Nonlinearities.sigmoid(x));
      case SILU -> Tensor.ofFloats(type, Nonlinearities.silu(x));
      case TANH -> Tensor.ofFloats(type, Nonlinearities.tanh(x));
      default -> Pointwise.super.eval(in);
    };
  }
}
