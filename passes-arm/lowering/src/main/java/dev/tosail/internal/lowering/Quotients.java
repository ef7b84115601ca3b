package dev.tosail.internal.lowering;

import com.google.common.primitives.Doubles;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.Mul;
import dev.tosail.ops.tosa.Rescale;
import java.util.List;
import java.util.stream.Stream;

/**
 * Lowers a division as a product with the divisor's reciprocal, which spans too many magnitudes for
 * one table.
 */
final class Quotients {

  /** Times any dividend but 0, this is beyond every code. */
  private static final double SATURATING = 255;

  private Quotients() {}

  static Node lower(Node node, Builder b) {
    return Stream.of(node, node.input(0), node.input(1))
            .allMatch(x -> x.type().dtype() == DType.INT8)
        ? ofBytes(node, b)
        : ofAnyCodes(node, b);
  }

  /** A divisor of code 0 counts as one of code 1. */
  private static Node ofAnyCodes(Node node, Builder b) {
    Codes codes = new Codes(b);
    Node divisor = codes.widen(node.input(1), 1);
    Node odd = Formulas.binary(b, IntegerBinary.ADD, b.add(IntegerBinary.ADD, divisor, divisor), 1);
    Node sign = within(odd, 1, b);
    Node magnitude = Formulas.binary(b, IntegerBinary.MAXIMUM, b.add(new Mul(0), divisor, sign), 1);
    Node dividend = b.add(new Mul(0), codes.widen(node.input(0), 1), sign);
    Node quotient = new Inverses(b).quotient(dividend, magnitude);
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

  /** One table gives the factor in int16, so that the quotient is off by less than a step. */
  private static Node ofBytes(Node node, Builder b) {
    Node dividend = node.input(0);
    Node divisor = node.input(1);
    Codes codes = new Codes(b);
    double ratio = dividend.type().scale() / divisor.type().scale() / node.type().scale();
    double unit = SATURATING / Short.MAX_VALUE;
    int zero = divisor.type().zeroPoint();
    // Each code falls on every other entry. The zeros between them keep the steps within int16.
    Node factors =
        codes.lookUp(
            b.add(Rescale.by(List.of(256.0), DType.INT8, 0, DType.INT16, 0), divisor),
            index ->
                index % 256 != 0
                    ? 0
                    : Doubles.constrainToRange(
                            ratio / (index / 256.0 - zero), -SATURATING, SATURATING)
                        / unit);
    Node wide = codes.rescale(dividend, 1, TensorType.of(DType.INT16));
    return codes.product(wide, codes.roundLookUp(factors), unit, node.type());
  }
}
