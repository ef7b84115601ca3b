package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.Mul;
import dev.tosail.spi.Target;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Lowers a division as a product with the divisor's reciprocal, which spans too many magnitudes for
 * one table.
 */
final class Quotients {
  private static final int FRACTION_BITS = 14;
  private static final int BYTES = 3;

  /** Times any dividend but 0, this is beyond every code. */
  private static final double SATURATING = 256;

  private Quotients() {}

  static Node lower(Node node, Builder b, Target target) {
    return Stream.of(node, node.input(0), node.input(1))
            .allMatch(x -> x.type().dtype() == DType.INT8)
        ? ofBytes(node, b)
        : ofAnyCodes(node, b, target);
  }

  /** A divisor of code 0 counts as one of code 1. */
  private static Node ofAnyCodes(Node node, Builder b, Target target) {
    Codes codes = new Codes(b);
    Node divisor = codes.widen(node.input(1), 1);
    Node odd = Formulas.binary(b, IntegerBinary.ADD, b.add(IntegerBinary.ADD, divisor, divisor), 1);
    Node sign = within(odd, 1, b);
    Node magnitude = Formulas.binary(b, IntegerBinary.MAXIMUM, b.add(new Mul(0), divisor, sign), 1);
    Node dividend = b.add(new Mul(0), codes.widen(node.input(0), 1), sign);
    Node quotient = new Inverses(b, target).quotient(dividend, magnitude);
    double factor =
        node.input(0).type().scale()
            / node.input(1).type().scale()
            / node.type().scale()
            / Inverses.QUOTIENT_ONE;
    // RESCALE does not saturate what is far out of range.
    return codes.rescale(
        factor < 1 ? quotient : within(quotient, Math.ceil(0x1p16 / factor), b),
        factor,
        node.type());
  }

  private static Node within(Node x, double bound, Builder b) {
    return Formulas.binary(
        b, IntegerBinary.MAXIMUM, Formulas.binary(b, IntegerBinary.MINIMUM, x, bound), -bound);
  }

  /** Three tables each give a byte of the reciprocal. */
  private static Node ofBytes(Node node, Builder b) {
    Node dividend = node.input(0);
    Node divisor = node.input(1);
    Codes codes = new Codes(b);
    double ratio = dividend.type().scale() / divisor.type().scale() / node.type().scale();
    int zero = divisor.type().zeroPoint();
    Node reciprocal =
        IntStream.range(0, BYTES)
            .mapToObj(
                place ->
                    codes.widen(
                        codes.lookUp(divisor, code -> digit(ratio / (code - zero), place)),
                        1 << (Byte.SIZE * place)))
            .reduce((low, high) -> b.add(IntegerBinary.ADD, low, high))
            .orElseThrow();
    Node product = b.add(new Mul(0), codes.widen(dividend, 1), reciprocal);
    return codes.rescale(product, Math.scalb(1.0, -FRACTION_BITS), node.type());
  }

  /** One of the signed bytes that add up to a factor in fixed point. */
  private static int digit(double factor, int place) {
    long rest =
        Math.round(Math.scalb(Math.max(-SATURATING, Math.min(factor, SATURATING)), FRACTION_BITS));
    for (int i = 0; i < place; i++) {
      rest = (rest - (byte) rest) >> Byte.SIZE;
    }
    return (byte) rest;
  }
}
