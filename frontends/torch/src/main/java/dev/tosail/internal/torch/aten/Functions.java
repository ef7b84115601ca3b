package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableMap;
import com.google.common.primitives.Floats;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Power;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Call;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.LongStream;

/**
 * Mathematical functions and activations. Those that are formulas are fused into one table later.
 */
final class Functions {
  /** From here on, a softplus equals its operand in float32. */
  private static final double LINEAR_FROM = 20;

  private Functions() {}

  static void addTo(Catalog aten) {
    ImmutableMap.<String, Unary>builder()
        .put("acos arccos", Unary.ACOS)
        .put("acosh arccosh", Unary.ACOSH)
        .put("asin arcsin", Unary.ASIN)
        .put("asinh arcsinh", Unary.ASINH)
        .put("atan arctan", Unary.ATAN)
        .put("atanh arctanh", Unary.ATANH)
        .put("cos", Unary.COS)
        .put("cosh", Unary.COSH)
        .put("sin", Unary.SIN)
        .put("sinh", Unary.SINH)
        .put("tan", Unary.TAN)
        .put("expm1 special_expm1", Unary.EXPM1)
        .put("log1p special_log1p", Unary.LOG1P)
        .buildOrThrow()
        .forEach((names, function) -> add(aten, names, (call, x) -> x.then(function)));
    add(aten, "ceil", (call, x) -> whole(x, Unary.CEIL));
    add(aten, "floor", (call, x) -> whole(x, Unary.FLOOR));
    add(aten, "trunc fix", (call, x) -> whole(x, Unary.TRUNC));
    add(aten, "frac", (call, x) -> x.minus(x.then(Unary.TRUNC)));
    add(aten, "round special_round", Functions::round);
    add(aten, "sign sgn", (call, x) -> sign(x));
    add(aten, "log2", (call, x) -> x.then(Unary.LOG).times(1 / Math.log(2)));
    add(aten, "log10", (call, x) -> x.then(Unary.LOG).times(1 / Math.log(10)));
    add(aten, "exp2 special_exp2", (call, x) -> x.times(Math.log(2)).then(Unary.EXP));
    add(aten, "erfc special_erfc", (call, x) -> x.number(1).minus(x.then(Unary.ERF)));
    add(aten, "erfinv special_erfinv", (call, x) -> inverseErf(x));
    add(aten, "logit special_logit", Functions::logit);
    add(aten, "deg2rad", (call, x) -> x.times(Math.PI / 180));
    add(aten, "rad2deg", (call, x) -> x.times(180 / Math.PI));
    add(aten, "sinc special_sinc", (call, x) -> sinc(x.times(Math.PI)));
    add(
        aten,
        "special_ndtr",
        (call, x) -> x.times(Math.sqrt(0.5)).then(Unary.ERF).then(Binary.ADD, 1).times(0.5));
    add(aten, "square", (call, x) -> power(x, 2));
    add(aten, "pow float_power", Functions::power);
    aten.limit("`pow` of integers to a computed exponent");
    add(aten, "softplus", Functions::softplus);
    add(aten, "mish", (call, x) -> x.times(softplus(x).then(Unary.TANH)));
    add(
        aten,
        "log_sigmoid log_sigmoid_forward",
        (call, x) -> softplus(x.then(Unary.NEGATE)).then(Unary.NEGATE));
    add(
        aten,
        "threshold",
        (call, x) ->
            Term.of(call, "threshold")
                .then(Compare.GREATER_EQUAL, x)
                .select(Term.of(call, "value"), x));
    add(
        aten,
        "hardshrink",
        (call, x) ->
            x.then(Unary.ABS).then(Compare.GREATER, shrinkage(call)).select(x, x.number(0)));
    add(
        aten,
        "softshrink",
        (call, x) -> x.minus(x.then(new Clamp(-shrinkage(call), shrinkage(call)))));

    add(aten, "glu", Functions::glu);
    add(
        aten,
        "div divide true_divide",
        (call, x) -> divide(x, Term.of(call, "other"), call.text("rounding_mode").orElse("")));
    add(aten, "floor_divide", (call, x) -> divide(x, Term.of(call, "other"), "floor"));
    add(aten, "remainder", (call, x) -> remainder(x, Term.of(call, "other"), "floor"));
    add(aten, "fmod", (call, x) -> remainder(x, Term.of(call, "other"), "trunc"));
  }

  private static void add(Catalog aten, String names, BiFunction<Call, Term, Term> formula) {
    aten.add(names, call -> formula.apply(call, Term.of(call, "self")).node());
  }

  private static Term whole(Term x, Unary rounding) {
    return x.dtype().isFloat() ? x.then(rounding) : x;
  }

  private static Term round(Call call, Term x) {
    double unit = Math.pow(10, (double) call.integer("decimals").orElse(0));
    return unit == 1 ? whole(x, Unary.ROUND) : x.times(unit).then(Unary.ROUND).times(1 / unit);
  }

  private static Term sign(Term x) {
    if (x.dtype().isFloat()) {
      return x.then(Unary.SIGN);
    }
    Term capped = x.then(Binary.MINIMUM, 1);
    return x.dtype().min() == 0 ? capped : capped.then(Binary.MAXIMUM, -1);
  }

  /** Winitzki's estimate, which is within 0.2%, and two steps of Newton's method. */
  private static Term inverseErf(Term y) {
    double a = 0.147;
    Term log = y.times(y).then(Unary.NEGATE).then(Unary.LOG1P);
    Term t = log.times(0.5).then(Binary.ADD, 2 / (Math.PI * a));
    Term x =
        t.times(t)
            .minus(log.times(1 / a))
            .then(Unary.SQRT)
            .minus(t)
            .then(Unary.SQRT)
            .times(y.then(Unary.SIGN));
    for (int step = 0; step < 2; step++) {
      // Only the infinite results of -1 and 1 reach the cap, which keeps them from becoming NaN.
      Term slope =
          x.times(x).then(Binary.MINIMUM, 16).then(Unary.EXP).times(Math.sqrt(Math.PI) / 2);
      x = x.plus(y.minus(x.then(Unary.ERF)).times(slope));
    }
    return x;
  }

  private static Term sinc(Term angle) {
    Term size = angle.then(Unary.ABS).then(Binary.MAXIMUM, Float.MIN_NORMAL);
    return size.then(Unary.SIN).then(Binary.DIVIDE, size);
  }

  private static Term logit(Call call, Term x) {
    double eps = call.number("eps").orElse(-1);
    Term p = eps < 0 ? x : x.then(new Clamp(eps, 1 - eps));
    return p.then(Unary.LOG).minus(p.then(Unary.NEGATE).then(Unary.LOG1P));
  }

  private static Term power(Call call, Term x) {
    Term exponent = Term.of(call, "exponent");
    Optional<Double> fixed = number(exponent);
    if (fixed.isPresent()) {
      return power(new Term(x.b(), Calls.shaped(call, x.node())), fixed.get());
    }
    if (!x.dtype().isFloat()) {
      Tensor exponents =
          Calls.known(exponent.node())
              .orElseThrow(
                  () ->
                      call.unsupported(
                          "it raises integers to a computed power", "Convert them to floats"));
      return byBits(
          new Term(x.b(), Formulas.broadcast(x.b(), x.node(), Calls.resultShape(call))), exponents);
    }
    boolean positive =
        Calls.known(x.node())
            .filter(base -> Floats.asList(base.floats()).stream().allMatch(value -> value > 0))
            .isPresent();
    if (positive) {
      return exponent.times(x.then(Unary.LOG)).then(Unary.EXP);
    }
    // Even 0 to the power 0 is 1. A negative base has only whole powers.
    Term logarithm = x.then(Unary.ABS).then(Unary.LOG);
    Term size =
        exponent
            .times(exponent.then(Compare.EQUAL, 0).select(x.number(0), logarithm))
            .then(Unary.EXP);
    Term ofNegative = exponent.times(Math.PI).then(Unary.COS).then(Unary.SIGN);
    return size.times(x.then(Compare.GREATER_EQUAL, 0).select(x.number(1), ofNegative));
  }

  /** Multiplies the repeated squares whose bits are set in an exponent. */
  private static Term byBits(Term base, Tensor exponents) {
    long[] values = exponents.longs();
    checkArgument(
        LongStream.of(values).allMatch(value -> value >= 0), "integers have no negative powers");
    long highest = LongStream.of(values).max().orElse(0);
    Term result = power(base, 0);
    Term square = base;
    for (int place = 0; highest >> place > 0; place++, square = square.times(square)) {
      long bit = 1L << place;
      Tensor set =
          Tensor.ofLongs(
              TensorType.of(DType.BOOL, exponents.shape()),
              LongStream.of(values).map(value -> Long.signum(value & bit)).toArray());
      result =
          result.times(new Term(base.b(), base.b().constant(set)).select(square, base.number(1)));
    }
    return result;
  }

  private static Term power(Term x, double exponent) {
    if (x.dtype().isFloat()) {
      return Complex.powerOfLength(x, exponent).orElseGet(() -> x.then(new Power(exponent)));
    }
    checkArgument(exponent >= 0 && exponent <= 0x1p63, "integers have no power %s", exponent);
    if (exponent <= 1) {
      return exponent == 1 ? x : x.times(0).then(Binary.ADD, 1);
    }
    Term root = power(x, Math.floor(exponent / 2));
    return exponent % 2 == 0 ? root.times(root) : root.times(root).times(x);
  }

  private static Optional<Double> number(Term x) {
    return x.node().shape().size() == 1
        ? Calls.known(x.node()).map(value -> (double) value.floats()[0])
        : Optional.empty();
  }

  private static Term softplus(Call call, Term x) {
    double beta = call.number("beta").orElse(1);
    double threshold = call.number("threshold").orElse(LINEAR_FROM);
    Term smooth = softplus(x.times(beta)).times(1 / beta);
    return threshold >= LINEAR_FROM
        ? smooth
        : x.times(beta).then(Compare.GREATER, threshold).select(x, smooth);
  }

  /** In the form whose exponential cannot overflow. */
  private static Term softplus(Term x) {
    return x.then(Clamp.RELU)
        .plus(x.then(Unary.ABS).then(Unary.NEGATE).then(Unary.EXP).then(Unary.LOG1P));
  }

  private static double shrinkage(Call call) {
    return call.number("lambd").orElse(0.5);
  }

  private static Term glu(Call call, Term x) {
    int axis = Calls.axis(call.integer("dim").orElse(-1), x.node().shape().rank());
    int half = x.node().shape().dim(axis) / 2;
    Term gate = new Term(x.b(), Formulas.slice(x.b(), x.node(), axis, half, half));
    return new Term(x.b(), Formulas.slice(x.b(), x.node(), axis, 0, half))
        .times(gate.then(Unary.SIGMOID));
  }

  private static Term divide(Term x, Term y, String rounding) {
    if (x.dtype().isFloat() && rounding.equals("floor")) {
      return divide(x, y, WholeDivision.FLOOR_DIVIDE);
    }
    Term quotient = x.then(Binary.DIVIDE, y);
    if (x.dtype().isFloat()) {
      return rounding.isEmpty() ? quotient : quotient.then(Unary.TRUNC);
    }
    if (!rounding.equals("floor") || x.dtype().min() == 0) {
      return quotient;
    }
    return quotient.plus(stepToFloor(x.minus(quotient.times(y)), y));
  }

  /** -1 where truncation went up, which is where the rest and the divisor have opposite signs. */
  private static Term stepToFloor(Term rest, Term divisor) {
    return sign(rest).times(sign(divisor)).then(Binary.MINIMUM, 0);
  }

  private static Term divide(Term x, Term y, WholeDivision part) {
    Builder b = x.b();
    int rank = Math.max(x.node().shape().rank(), y.node().shape().rank());
    return new Term(
        b, b.add(part, Formulas.withRank(b, x.node(), rank), Formulas.withRank(b, y.node(), rank)));
  }

  private static Term remainder(Term x, Term y, String rounding) {
    if (x.dtype().isFloat()) {
      return divide(x, y, rounding.equals("floor") ? WholeDivision.REMAINDER : WholeDivision.FMOD);
    }
    Term rest = x.minus(x.then(Binary.DIVIDE, y).times(y));
    return rounding.equals("floor") && x.dtype().min() < 0
        ? rest.minus(stepToFloor(rest, y).times(y))
        : rest;
  }
}
