package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Elementwise;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Select;
import dev.tosail.ops.Unary;

/** A float node that reads like a number in a formula. Its steps are not yet TOSA's. */
record Real(Builder b, Node node) {
  Real then(Operator op) {
    return new Real(b, b.add(op, node));
  }

  Real then(Elementwise op, Real other) {
    return new Real(b, b.add(op, node, other.node));
  }

  /** A constant of this one's element kind and rank. */
  Real number(double value) {
    return new Real(b, Formulas.scalar(b, node, value));
  }

  Real as(DType dtype) {
    return new Real(b, Formulas.cast(b, node, dtype));
  }

  Real plus(Real other) {
    return then(Binary.ADD, other);
  }

  Real plus(double other) {
    return other == 0 ? this : plus(number(other));
  }

  Real minus(Real other) {
    return then(Binary.SUBTRACT, other);
  }

  Real times(Real other) {
    return then(Binary.MULTIPLY, other);
  }

  Real times(double other) {
    return other == 1 ? this : times(number(other));
  }

  Real over(Real other) {
    return times(other.then(Unary.RECIPROCAL));
  }

  Real negated() {
    return then(Unary.NEGATE);
  }

  Real above(double bound) {
    return then(Compare.GREATER, number(bound));
  }

  Real below(double bound) {
    return number(bound).then(Compare.GREATER, this);
  }

  Real is(double value) {
    return then(Compare.EQUAL, number(value));
  }

  /** Chooses by this mask. A NaN on the side that is not chosen does no harm. */
  Real choose(Real ifTrue, Real ifFalse) {
    return new Real(b, b.add(new Select(), node, ifTrue.node, ifFalse.node));
  }
}
