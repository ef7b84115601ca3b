package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Ints;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Power;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Call;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;

/**
 * A complex tensor as two real ones, which may broadcast. A part that is the constant 0 costs
 * nothing, so one formula serves real operands too.
 */
record Complex(Term real, Term imaginary) {
  private static final Power SQUARE = new Power(2);

  /** An argument, which is a list of its two parts unless it is real. */
  static Complex of(Call call, String name) {
    return of(call, call.tensors(name));
  }

  static Complex of(Call call, List<Node> given) {
    checkArgument(given.size() == 1 || given.size() == 2, "a tensor has %s parts", given.size());
    List<Term> parts =
        given.stream().map(part -> new Term(call.builder(), part).as(DType.FLOAT32)).toList();
    return parts.size() == 1 ? of(parts.get(0)) : new Complex(parts.get(0), parts.get(1));
  }

  static Complex of(Term real) {
    return new Complex(real, zeros(real, real.node().type()));
  }

  static Complex polar(Term length, Term angle) {
    return new Complex(angle.then(Unary.COS), angle.then(Unary.SIN)).times(of(length));
  }

  boolean isReal() {
    return isZero(imaginary);
  }

  Complex map(UnaryOperator<Term> each) {
    Term mapped = each.apply(real);
    return isReal() ? of(mapped) : new Complex(mapped, each.apply(imaginary));
  }

  Complex conjugate() {
    return new Complex(real, negated(imaginary));
  }

  Complex plus(Complex other) {
    return new Complex(sum(real, other.real), sum(imaginary, other.imaginary));
  }

  Complex minus(Complex other) {
    return new Complex(difference(real, other.real), difference(imaginary, other.imaginary));
  }

  Complex times(Complex other) {
    return times(other, Term::times);
  }

  /** Any product that is linear in each operand, such as one of matrices. */
  Complex times(Complex other, BinaryOperator<Term> product) {
    BinaryOperator<Term> term =
        (x, y) -> {
          Term whole = product.apply(x, y);
          return isZero(x) || isZero(y) ? zeros(whole, whole.node().type()) : whole;
        };
    return new Complex(
        difference(term.apply(real, other.real), term.apply(imaginary, other.imaginary)),
        sum(term.apply(real, other.imaginary), term.apply(imaginary, other.real)));
  }

  /**
   * A layer with complex weights. It takes both parts as its channels, so each part of the result
   * is one sum, and is rounded once.
   */
  Complex through(Complex weights, int channelAxis, BinaryOperator<Term> layer) {
    if (isReal()) {
      return new Complex(layer.apply(real, weights.real), layer.apply(real, weights.imaginary));
    }
    Term both = real.join(Calls.axis(channelAxis, real.shape().rank()), imaginary);
    return new Complex(
        layer.apply(both, weights.real.join(1, negated(weights.imaginary))),
        layer.apply(both, weights.imaginary.join(1, weights.real)));
  }

  /** As {@code view_as_real} shows it. */
  Node interleaved() {
    int rank = real.shape().rank();
    int[] column = Ints.toArray(real.shape().replace(rank, rank, 1).dims());
    return real.reshape(column).join(rank, imaginary.reshape(column)).node();
  }

  Complex over(Complex divisor) {
    return divisor.isReal()
        ? map(part -> part.then(Binary.DIVIDE, divisor.real))
        : times(divisor.conjugate()).over(of(divisor.squaredLength()));
  }

  Term length() {
    return squaredLength().then(Unary.SQRT);
  }

  Term squaredLength() {
    return real.then(SQUARE).plus(imaginary.then(SQUARE));
  }

  /** A power of a {@link #length}, without the root. A power spectrum is thus rounded only once. */
  static Optional<Term> powerOfLength(Term x, double exponent) {
    Node root = x.node();
    if (root.op() != Unary.SQRT
        || root.input(0).op() != Binary.ADD
        || !root.input(0).inputs().stream().allMatch(term -> term.op().equals(SQUARE))) {
      return Optional.empty();
    }
    Term squares = new Term(x.b(), root.input(0));
    return Optional.of(exponent == 2 ? squares : squares.then(new Power(exponent / 2)));
  }

  Term angle() {
    return Combinations.angle(imaginary, real);
  }

  Complex exp() {
    return isZero(real)
        ? new Complex(imaginary.then(Unary.COS), imaginary.then(Unary.SIN))
        : polar(real.then(Unary.EXP), imaginary);
  }

  /** The parts as a call's results. One with a real result takes just the first. */
  List<Node> results(Call call) {
    TensorType type = call.resultTypes().get(0);
    return List.of(real, imaginary).subList(0, Math.min(2, call.resultTypes().size())).stream()
        .map(
            part ->
                isZero(part)
                    ? zeros(part, type).node()
                    : Formulas.broadcast(part.b(), part.node(), type.shape()))
        .toList();
  }

  private static Term sum(Term x, Term y) {
    return isZero(x) ? y : isZero(y) ? x : x.plus(y);
  }

  private static Term difference(Term x, Term y) {
    return isZero(y) ? x : isZero(x) ? negated(y) : x.minus(y);
  }

  private static Term negated(Term x) {
    return isZero(x) ? x : x.then(Unary.NEGATE);
  }

  private static boolean isZero(Term x) {
    return Formulas.isFilledWith(x.node(), 0);
  }

  private static Term zeros(Term beside, TensorType type) {
    return new Term(
        beside.b(), beside.b().constant(Tensor.lazy(type, () -> Tensor.filled(type, 0))));
  }
}
