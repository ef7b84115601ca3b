package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.ops.tosa.Mul;

/**
 * Lowers a softmax with 15 bits inside, so that small terms count and the result is rounded once:
 *
 * <pre>
 * e = table(x - max(x))      1 is 32767
 * result = e * (1 / sum(e))
 * </pre>
 */
final class WideSoftmax {
  private static final int ONE = SoftmaxTerms.ONE;
  private static final TensorType INT16 = TensorType.of(DType.INT16);

  /** A longer row's sum could overflow int32. */
  private static final int LONGEST_ROW = 1 << 16;

  /** Leaves int32 room for a term times a reciprocal that is finer than int16. */
  private static final int FINE_SHIFT = 8;

  /** Codes, and the code that stands for 1. */
  private record Fraction(Node codes, double one) {}

  private final Builder b;
  private final Codes codes;

  WideSoftmax(Builder b) {
    this.b = b;
    this.codes = new Codes(b);
  }

  Node lower(Node node, int axis) {
    Node x = node.input(0);
    int length = x.shape().dim(axis);
    if (length > LONGEST_ROW) {
      throw new Refusal(
          "a sum of " + length + " exponentials can overflow int32",
          "Apply the softmax outside the model");
    }
    Node terms = SoftmaxTerms.wide(node, axis, b);
    Shape perRow = x.shape().with(axis, 1);
    // Side by side on the last axis, the NPU takes many rows at once.
    Node sums =
        Formulas.reshape(b, b.add(new IntegerReduce(Reduce.Kind.SUM, axis), terms), perRow.size());
    boolean masked = node.inputs().size() > 1;
    if (masked) {
      sums = Formulas.binary(b, IntegerBinary.MAXIMUM, sums, ONE);
    }
    double step = node.type().scale();
    boolean fine = step < 1.0 / ONE;
    Fraction share = reciprocal(sums, length, node.type(), fine);
    int shift = fine ? FINE_SHIFT : 0;
    return codes.rescale(
        b.add(new Mul(shift), terms, Formulas.reshape(b, share.codes(), perRow)),
        (1 << shift) / (ONE * share.one() * step),
        node.type());
  }

  /**
   * The share of a row's largest term, as int32. Unless it must be fine it goes through int16, so
   * that the product fuses.
   */
  private Fraction reciprocal(Node sums, int length, TensorType result, boolean fine) {
    if (!fine && Math.pow(length / 256.0, 2) < 2 * result.scale()) {
      // Between entries that lie h apart, interpolating 1/x near 1 is off by h^2/4.
      double unit = 1.0 / (ONE / length / 128 * 128);
      Node index = codes.rescale(sums, 1 / (ONE * unit), INT16);
      return new Fraction(
          codes.widen(
              codes.roundLookUp(codes.lookUp(index, code -> ONE / Math.max(code * unit, 1))), 1),
          ONE);
    }
    Inverses.Reciprocal share = new Inverses(b).reciprocal(sums, ONE);
    double one = share.numerator() / ONE;
    return fine
        ? new Fraction(share.codes(), one)
        : new Fraction(codes.widen(codes.rescale(share.codes(), ONE / one, INT16), 1), ONE);
  }
}
