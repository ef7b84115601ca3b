package dev.tosail.internal.torch.aten;

import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Bitwise;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Call;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;

/** Elementwise formulas of several operands, and tests for special values. */
final class Combinations {
  private static final double INFINITY = Double.POSITIVE_INFINITY;

  private Combinations() {}

  static void addTo(Catalog aten) {
    add(aten, "atan2 arctan2", Combinations::angle);
    add(aten, "hypot", (x, y) -> x.times(x).plus(y.times(y)).then(Unary.SQRT));
    add(
        aten,
        "xlogy special_xlogy",
        (x, y) -> x.times(x.then(Compare.EQUAL, 0).select(x.number(0), y.then(Unary.LOG))));
    add(
        aten,
        "logaddexp",
        (x, y) ->
            x.then(Binary.MAXIMUM, y)
                .plus(
                    x.minus(y)
                        .then(Unary.ABS)
                        .then(Unary.NEGATE)
                        .then(Unary.EXP)
                        .then(Unary.LOG1P)));
    add(aten, "ldexp", (x, y) -> x.times(y.times(Math.log(2)).then(Unary.EXP)));
    add(
        aten,
        "copysign",
        (x, y) -> x.then(Unary.ABS).times(signBit(y).select(x.number(-1), x.number(1))));
    add(aten, "fmax", (x, y) -> ifNumber(x, y).then(Binary.MAXIMUM, ifNumber(y, x)));
    add(aten, "fmin", (x, y) -> ifNumber(x, y).then(Binary.MINIMUM, ifNumber(y, x)));
    aten.add("heaviside", Combinations::step);
    aten.add("lerp", Combinations::blend);
    aten.add("addcmul", call -> addScaled(call, Binary.MULTIPLY));
    aten.add("addcdiv", call -> addScaled(call, Binary.DIVIDE));
    aten.add("cross", call -> cross(call, Calls.resultShape(call).dims().indexOf(3)));
    aten.add("linalg_cross", call -> cross(call, -1));
    test(aten, "isnan", x -> isNumber(x).not());
    test(aten, "isinf", x -> x.then(Unary.ABS).then(Compare.GREATER_EQUAL, INFINITY));
    test(aten, "isposinf", x -> x.then(Compare.GREATER_EQUAL, INFINITY));
    test(aten, "isneginf", x -> x.number(-INFINITY).then(Compare.GREATER_EQUAL, x));
    test(aten, "isfinite", x -> x.number(INFINITY).then(Compare.GREATER, x.then(Unary.ABS)));
    test(aten, "signbit", Combinations::signBit);
    aten.add("isclose", Combinations::isClose);
    aten.add("nan_to_num", Combinations::finite);
  }

  private static void add(Catalog aten, String names, BinaryOperator<Term> formula) {
    aten.add(names, call -> formula.apply(Term.of(call, "self"), Term.of(call, "other")).node());
  }

  private static void test(Catalog aten, String name, UnaryOperator<Term> holds) {
    aten.add(name, call -> holds.apply(Term.given(call, "self").as(DType.FLOAT32)).node());
  }

  private static Term isNumber(Term x) {
    return x.then(Compare.GREATER_EQUAL, x);
  }

  private static Term ifNumber(Term x, Term otherwise) {
    return x.dtype().isFloat() ? isNumber(x).select(x, otherwise) : x;
  }

  /** The reciprocal tells minus zero from zero. */
  private static Term signBit(Term x) {
    return x.number(0).then(Compare.GREATER, x.plus(x.then(Unary.RECIPROCAL)));
  }

  /** By way of a share between 0 and 1, since no range holds the quotient of the two. */
  static Term angle(Term y, Term x) {
    Term height = y.then(Unary.ABS);
    Term share =
        height.then(
            Binary.DIVIDE,
            height.plus(x.then(Unary.ABS)).then(new Clamp(Float.MIN_NORMAL, INFINITY)));
    Term steepness = share.then(new Clamp(0, 1));
    Term fromUpright =
        steepness
            .then(Binary.DIVIDE, x.number(1).minus(steepness))
            .then(Unary.ATAN)
            .then(Binary.SUBTRACT, Math.PI / 2);
    return fromUpright.times(side(x)).then(Binary.ADD, Math.PI / 2).times(side(y));
  }

  private static Term side(Term x) {
    return x.then(Compare.GREATER_EQUAL, 0).select(x.number(1), x.number(-1));
  }

  private static Node step(Call call) {
    Term x = Term.of(call, "self");
    return x.then(Compare.EQUAL, 0)
        .select(Term.of(call, "values"), x.then(Compare.GREATER, 0).as(x.dtype()))
        .node();
  }

  private static Node blend(Call call) {
    Term start = Term.of(call, "self");
    return start.plus(Term.of(call, "end").minus(start).times(Term.of(call, "weight"))).node();
  }

  private static Node addScaled(Call call, Binary op) {
    Term both = Term.of(call, "tensor1").then(op, Term.of(call, "tensor2"));
    return Term.of(call, "self").plus(both.times(call.number("value").orElse(1))).node();
  }

  private static Node cross(Call call, int defaultAxis) {
    int axis = Calls.axis(call.integer("dim").orElse(defaultAxis), Calls.resultShape(call).rank());
    Term x = Term.of(call, "self");
    Term y = Term.of(call, "other");
    return turned(x, axis, 1)
        .times(turned(y, axis, 2))
        .minus(turned(x, axis, 2).times(turned(y, axis, 1)))
        .node();
  }

  private static Term turned(Term x, int axis, int by) {
    return x.slice(axis, by, 3 - by).join(axis, x.slice(axis, 0, by));
  }

  private static Node isClose(Call call) {
    Term x = Term.given(call, "self").as(DType.FLOAT32);
    Term y = Term.given(call, "other").as(DType.FLOAT32);
    Term distance = x.minus(y).then(Unary.ABS);
    Term allowed =
        y.then(Unary.ABS)
            .times(call.number("rtol").orElse(1e-5))
            .then(Binary.ADD, call.number("atol").orElse(1e-8));
    Term near =
        allowed
            .then(Compare.GREATER_EQUAL, distance)
            .then(Bitwise.AND, x.number(INFINITY).then(Compare.GREATER, distance));
    Term close = near.then(Bitwise.OR, x.then(Compare.EQUAL, y));
    return (call.flag("equal_nan").orElse(false)
            ? close.then(Bitwise.OR, isNumber(x).then(Bitwise.OR, isNumber(y)).not())
            : close)
        .node();
  }

  private static Node finite(Call call) {
    Term x = Term.of(call, "self");
    double nan = call.number("nan").orElse(0);
    double high = call.number("posinf").orElse(Float.MAX_VALUE);
    double low = call.number("neginf").orElse(-Float.MAX_VALUE);
    if (!x.dtype().isFloat()) {
      return x.node();
    }
    Term capped =
        x.then(Compare.GREATER_EQUAL, INFINITY).select(x.number(high), ifNumber(x, x.number(nan)));
    return x.number(-INFINITY).then(Compare.GREATER_EQUAL, x).select(x.number(low), capped).node();
  }
}
