package dev.tosail.internal.lowering;

import com.google.common.math.IntMath;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.tosa.Clz;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.Mul;
import java.math.RoundingMode;

/**
 * Reciprocals and reciprocal roots of int32 sums. A sum can be of any magnitude, so it is first
 * shifted into a narrow range, where a table is accurate.
 */
final class Inverses {
  private static final int ONE = Short.MAX_VALUE;
  private static final TensorType INT16 = TensorType.of(DType.INT16);

  /** Int32 codes that are a numerator divided by the sums. */
  record Reciprocal(Node codes, double numerator) {}

  /**
   * Int16 codes whose product is {@link #ROOT_NUMERATOR} divided by the root of the sums.
   *
   * @param coarse a power of two
   * @param fine from 16384 to 32767
   */
  record InverseRoot(Node coarse, Node fine) {}

  static final double QUOTIENT_ONE = ONE;

  static final double ROOT_NUMERATOR = ONE * Math.sqrt(0x1p29);

  private final Builder b;
  private final Codes codes;

  Inverses(Builder b) {
    this.b = b;
    this.codes = new Codes(b);
  }

  /** For sums of at least {@code least}. Each is good to 14 bits, and the largest has 21 to 22. */
  Reciprocal reciprocal(Node sums, int least) {
    int bits = IntMath.log2(least, RoundingMode.FLOOR);
    Node zeros = b.add(new Clz(), sums);
    // With its fraction bits, the lookup would take the U55 three tables.
    Node inverse = codes.widen(codes.roundLookUp(ofMantissa(sums, zeros)), 1 << 7);
    Node excess = b.add(IntegerBinary.SUB, Formulas.scalar(b, zeros, 31 - bits), zeros);
    return new Reciprocal(
        b.add(IntegerBinary.ARITHMETIC_RIGHT_SHIFT, inverse, excess),
        Math.scalb(1.0 * ONE, 7 + bits));
  }

  /** A dividend of 16 bits over a positive divisor, times {@link #QUOTIENT_ONE}. */
  Node quotient(Node dividend, Node divisor) {
    Node zeros = b.add(new Clz(), divisor);
    return b.add(
        IntegerBinary.ARITHMETIC_RIGHT_SHIFT,
        b.add(new Mul(7), dividend, ofMantissa(divisor, zeros)),
        b.add(IntegerBinary.SUB, Formulas.scalar(b, zeros, 31), zeros));
  }

  /** The reciprocal of a number that is shifted to between 1 and 2. Its 1 is 128 times 32767. */
  private Node ofMantissa(Node x, Node zeros) {
    Node normalized = b.add(IntegerBinary.LOGICAL_LEFT_SHIFT, x, with(IntegerBinary.SUB, zeros, 1));
    Node index = codes.rescale(with(IntegerBinary.SUB, normalized, 3 << 29), 0x1p-14, INT16);
    return codes.lookUp(index, code -> ONE / (1.5 + code / 65536.0));
  }

  /** For positive sums. */
  InverseRoot inverseRoot(Node sums) {
    // The shift rounds, so this is half the bits that can be shifted out, rounded down.
    Node half =
        with(
            IntegerBinary.ARITHMETIC_RIGHT_SHIFT,
            with(IntegerBinary.SUB, b.add(new Clz(), sums), 2),
            1);
    Node power = b.add(IntegerBinary.LOGICAL_LEFT_SHIFT, Formulas.scalar(b, half, 1), half);
    Node normalized = b.add(new Mul(0), b.add(new Mul(0), sums, power), power);
    Node fine =
        codes.lookUp(
            codes.rescale(normalized, 0x1p-16, INT16),
            code -> ONE * Math.sqrt(8192.0 / Math.max(code, 8192)));
    return new InverseRoot(codes.rescale(power, 1, INT16), codes.roundLookUp(fine));
  }

  private Node with(IntegerBinary op, Node x, int number) {
    return b.add(op, x, Formulas.scalar(b, x, number));
  }
}
