package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.tosa.Clz;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.ops.tosa.Mul;
import dev.tosail.ops.tosa.Rescale;
import dev.tosail.spi.Target;
import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * Lowers an int8 softmax with 15 bits inside, so that small terms count and the result is rounded
 * once:
 *
 * <pre>
 * e = table(x - max(x))      1 is 32767
 * result = e * (1 / sum(e))
 * </pre>
 */
final class WideSoftmax {
  private static final int ONE = Short.MAX_VALUE;
  private static final TensorType INT16 = TensorType.of(DType.INT16);

  /** A longer row's sum could overflow int32. */
  private static final int LONGEST_ROW = 1 << 16;

  /** The bits that a reciprocal gains when int16 would be coarser than the result's steps. */
  private static final int EXTRA_BITS = 6;

  /** Codes, and the code that stands for 1. */
  private record Fraction(Node codes, double one) {}

  private final Builder b;
  private final Codes codes;
  private final Target target;

  WideSoftmax(Builder b, Target target) {
    this.b = b;
    this.codes = new Codes(b);
    this.target = target;
  }

  Node lower(Node node, int axis) {
    Node x = node.input(0);
    int length = x.shape().dim(axis);
    if (x.type().dtype() != DType.INT8) {
      throw new Refusal("it has a lowering for int8 only", "Quantize it to int8");
    }
    if (length > LONGEST_ROW) {
      throw new Refusal(
          "a sum of " + length + " exponentials can overflow int32",
          "Apply the softmax outside the model");
    }
    Node largest = b.add(new IntegerReduce(Reduce.Kind.MAX, axis), x);
    Node terms =
        exponentials(
            b.add(IntegerBinary.SUB, codes.widen(x, 1), codes.widen(largest, 1)), x.type().scale());
    Node sums = b.add(new IntegerReduce(Reduce.Kind.SUM, axis), terms);
    double step = node.type().scale();
    boolean fine = step < 1.0 / ONE;
    Fraction share = reciprocal(sums, length, step, fine);
    int shift = fine ? EXTRA_BITS + 1 : 0;
    return codes.rescale(
        b.add(new Mul(shift), terms, share.codes()),
        (1 << shift) / (ONE * share.one() * step),
        node.type());
  }

  /** From differences of -255 to 0, as int32. */
  private Node exponentials(Node differences, double scale) {
    if (target.has("int16")) {
      // Each difference falls on an entry, so nothing is interpolated.
      Node spread = codes.rescale(differences, 128, INT16);
      return codes.widen(
          codes.roundLookUp(
              codes.lookUp(spread, code -> ONE * Math.exp(Math.min(code, 0) / 128.0 * scale))),
          1);
    }
    // Two int8 tables hold the upper and the lower bits.
    Node index = b.add(Rescale.by(List.of(1.0), DType.INT32, 0, DType.INT8, 127), differences);
    IntUnaryOperator term = code -> (int) Math.round(ONE * Math.exp((code - 127) * scale));
    Node upper = codes.lookUp(index, code -> term.applyAsInt(code) >> 8);
    Node lower = codes.lookUp(index, code -> (term.applyAsInt(code) & 0xff) - 128);
    return b.add(
        IntegerBinary.ADD,
        codes.widen(upper, 256),
        b.add(Rescale.by(List.of(1.0), DType.INT8, -128, DType.INT32, 0), lower));
  }

  /**
   * The share of a row's largest term, as int32. Unless it must be fine it goes through int16, so
   * that the product fuses.
   */
  private Fraction reciprocal(Node sums, int length, double step, boolean fine) {
    if (target.has("int16") && !fine && Math.pow(length / 256.0, 2) < 2 * step) {
      // Between entries that lie h apart, interpolating 1/x near 1 is off by h^2/4.
      double unit = 1.0 / (ONE / length / 128 * 128);
      Node index = codes.rescale(sums, 1 / (ONE * unit), INT16);
      return new Fraction(
          codes.widen(
              codes.roundLookUp(codes.lookUp(index, code -> ONE / Math.max(code * unit, 1))), 1),
          ONE);
    }
    Fraction share;
    if (!target.has("u55")) {
      Node divisor =
          fine
              ? b.add(
                  IntegerBinary.ARITHMETIC_RIGHT_SHIFT, sums, Formulas.scalar(b, sums, EXTRA_BITS))
              : sums;
      share =
          new Fraction(
              b.add(IntegerBinary.INTDIV, Formulas.scalar(b, sums, ONE * ONE), divisor),
              fine ? ONE << EXTRA_BITS : ONE);
    } else {
      share = normalizedReciprocal(sums);
    }
    return fine
        ? share
        : new Fraction(codes.widen(codes.rescale(share.codes(), ONE / share.one(), INT16), 1), ONE);
  }

  /**
   * Without a divider: shifts the sum into [1, 2), where a table is accurate, and shifts the answer
   * back.
   */
  private Fraction normalizedReciprocal(Node sums) {
    Node zeros = b.add(new Clz(), sums);
    Node normalized =
        b.add(
            IntegerBinary.LOGICAL_LEFT_SHIFT,
            sums,
            b.add(IntegerBinary.SUB, zeros, Formulas.scalar(b, zeros, 1)));
    Node index =
        codes.rescale(
            b.add(IntegerBinary.SUB, normalized, Formulas.scalar(b, normalized, 3 << 29)),
            0x1p-14,
            INT16);
    Node inverse = codes.lookUp(index, code -> ONE / (1.5 + code / 65536.0));
    // The smallest sum, 32767, has 17 leading zeros.
    Node share =
        b.add(
            IntegerBinary.ARITHMETIC_RIGHT_SHIFT,
            inverse,
            b.add(IntegerBinary.SUB, Formulas.scalar(b, zeros, 17), zeros));
    return new Fraction(share, 0x1p21);
  }
}
