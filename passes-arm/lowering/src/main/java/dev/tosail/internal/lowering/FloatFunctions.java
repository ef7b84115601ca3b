package dev.tosail.internal.lowering;

import com.google.common.collect.Lists;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Elu;
import dev.tosail.ops.LeakyRelu;
import dev.tosail.ops.PointwiseChain;
import dev.tosail.ops.Power;
import dev.tosail.ops.Unary;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Formulas for the functions that TOSA lacks. Each keeps float32's relative precision near 0, and
 * gives PyTorch's result for NaN, the infinities and operands outside its domain.
 */
final class FloatFunctions {
  /** Chebyshev's interpolation of atan(t) / t in t * t, which is within 2e-8 for t up to 1. */
  private static final List<Double> ATAN =
      List.of(
          0.999999982,
          -0.333330367,
          0.19991872,
          -0.141977978,
          0.106183706,
          -0.0745685481,
          0.0421376235,
          -0.015731249,
          0.00276628348);

  /** From here on, x * x + 1 is x * x. */
  private static final double LARGE = 4096;

  private FloatFunctions() {}

  static Optional<Real> formula(Operator op, Real x) {
    if (op instanceof Unary function) {
      return Optional.ofNullable(unary(function, x));
    }
    if (op instanceof PointwiseChain chain) {
      return Optional.of(new Real(x.b(), chain.expand(x.node(), x.b())));
    }
    if (op instanceof LeakyRelu leaky) {
      return Optional.of(x.below(0).choose(x.times(leaky.slope()), x));
    }
    if (op instanceof Elu elu) {
      Real negative = x.times(elu.inputScale()).then(Unary.EXPM1).times(elu.alpha());
      return Optional.of(x.above(0).choose(x, negative).times(elu.scale()));
    }
    return op instanceof Power power ? Optional.of(power(x, power.exponent())) : Optional.empty();
  }

  private static @Nullable Real unary(Unary function, Real x) {
    Real one = x.number(1);
    return switch (function) {
      case ACOS -> one.minus(x).over(x.plus(1)).then(Unary.SQRT).then(Unary.ATAN).times(2);
      case ACOSH ->
          area(x, x.plus(-1).plus(x.plus(-1).then(Unary.SQRT).times(x.plus(1).then(Unary.SQRT))));
      case ASIN -> x.times(one.minus(x).times(x.plus(1)).then(Unary.RSQRT)).then(Unary.ATAN);
      case ASINH -> asinh(x);
      case ATAN -> atan(x);
      case ATANH -> x.then(Unary.LOG1P).minus(x.negated().then(Unary.LOG1P)).times(0.5);
      case COSH -> x.then(Unary.EXP).plus(x.negated().then(Unary.EXP)).times(0.5);
      case EXPM1 -> x.times(0.5).then(Unary.TANH).times(x.then(Unary.EXP).plus(1));
      case GELU -> x.times(0.5).times(x.times(Math.sqrt(0.5)).then(Unary.ERF).plus(1));
      case GELU_TANH ->
          x.times(
              x.times(x)
                  .times(0.044715)
                  .plus(1)
                  .times(x)
                  .times(2 * Math.sqrt(2 / Math.PI))
                  .then(Unary.SIGMOID));
      case HARD_SIGMOID -> x.plus(3).then(new Clamp(0, 6)).times(1 / 6.0);
      case HARD_SWISH -> x.times(x.then(Unary.HARD_SIGMOID));
      case LOG1P -> log1p(x);
      case ROUND -> round(x);
      case SIGN -> x.above(0).choose(one, x.below(0).choose(x.number(-1), x.number(0)));
      case SILU -> x.times(x.then(Unary.SIGMOID));
      case SINH -> x.then(Unary.TANH).times(x.then(Unary.COSH));
      case SQRT -> x.then(Unary.RSQRT).then(Unary.RECIPROCAL);
      case TAN -> x.then(Unary.SIN).over(x.then(Unary.COS));
      case TRUNC -> x.below(0).choose(x.then(Unary.CEIL), x.then(Unary.FLOOR));
      default -> null;
    };
  }

  /** Adds back what rounding took from 1 + x. */
  private static Real log1p(Real x) {
    Real sum = x.plus(1);
    Real log = sum.then(Unary.LOG);
    return x.then(Unary.ABS).below(0.5).choose(log.plus(x.minus(sum.plus(-1)).over(sum)), log);
  }

  private static Real atan(Real x) {
    Real steep = x.then(Unary.ABS).above(1);
    Real t = steep.choose(x.then(Unary.RECIPROCAL), x);
    Real square = t.times(t);
    Real ratio = x.number(ATAN.get(ATAN.size() - 1));
    for (double coefficient : Lists.reverse(ATAN.subList(0, ATAN.size() - 1))) {
      ratio = square.times(ratio).plus(coefficient);
    }
    Real angle = t.times(ratio);
    Real upright = x.above(0).choose(x.number(Math.PI / 2), x.number(-Math.PI / 2));
    return steep.choose(upright.minus(angle), angle);
  }

  private static Real asinh(Real x) {
    Real size = x.then(Unary.ABS);
    Real square = x.times(x);
    Real area = area(size, size.plus(square.over(square.plus(1).then(Unary.SQRT).plus(1))));
    return x.below(0).choose(area.negated(), area);
  }

  /** The logarithm of 1 + excess, which tends to 2x where its own terms would overflow. */
  private static Real area(Real x, Real excess) {
    return x.above(LARGE).choose(x.then(Unary.LOG).plus(Math.log(2)), excess.then(Unary.LOG1P));
  }

  /** Ties go to the even number. */
  private static Real round(Real x) {
    Real floor = x.then(Unary.FLOOR);
    Real rest = x.minus(floor);
    return rest.is(0.5)
        .choose(
            floor.times(0.5).then(Unary.CEIL).times(2),
            rest.above(0.5).choose(x.then(Unary.CEIL), floor));
  }

  /** TOSA's POW leaves open what becomes of negative, infinite and NaN operands. */
  private static Real power(Real x, double exponent) {
    if (exponent == 0) {
      return new Real(x.b(), x.b().constant(Tensor.filled(x.node().type(), 1)));
    }
    if (Math.abs(exponent) == 0.5) {
      return x.then(exponent > 0 ? Unary.SQRT : Unary.RSQRT);
    }
    if (exponent != Math.rint(exponent) || Double.isInfinite(exponent)) {
      Real base = x.is(Double.NEGATIVE_INFINITY).choose(x.negated(), x);
      return base.then(Unary.LOG).times(exponent).then(Unary.EXP);
    }
    return exponent < 0 ? bySquaring(x.then(Unary.RECIPROCAL), -exponent) : bySquaring(x, exponent);
  }

  private static Real bySquaring(Real x, double exponent) {
    if (exponent == 1) {
      return x;
    }
    Real root = bySquaring(x, Math.floor(exponent / 2));
    return exponent % 2 == 0 ? root.times(root) : root.times(root).times(x);
  }
}
