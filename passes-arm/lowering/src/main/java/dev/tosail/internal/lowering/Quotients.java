package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.Mul;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Lowers a division as a product with the divisor's reciprocal. That spans too many magnitudes for
 * one table, so three tables each give a byte of it.
 */
final class Quotients {
  private static final int FRACTION_BITS = 14;
  private static final int BYTES = 3;

  /** Times any dividend but 0, this is beyond every code. */
  private static final double SATURATING = 256;

  private Quotients() {}

  static Node lower(Node node, Builder b) {
    Node dividend = node.input(0);
    Node divisor = node.input(1);
    if (Stream.of(node, dividend, divisor).anyMatch(x -> x.type().dtype() != DType.INT8)) {
      throw new Refusal("it divides int8 only", "Quantize it to int8");
    }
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
