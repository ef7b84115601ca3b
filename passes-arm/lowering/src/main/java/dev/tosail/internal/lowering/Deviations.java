package dev.tosail.internal.lowering;

import com.google.common.primitives.Doubles;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.tosa.Clz;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.Rescale;
import java.util.List;
import java.util.Optional;

/**
 * The rows of a norm less their means, as int16 codes that leave its later steps enough bits.
 *
 * @param largestSquare what the square of a code stays below
 * @param gains for each row, a power of two by which its codes are magnified beyond their scale,
 *     times {@link #UNIT_GAIN}
 */
record Deviations(Node codes, double largestSquare, Optional<Node> gains) {
  private static final int GAIN_BITS = 17;
  static final double UNIT_GAIN = 1 << GAIN_BITS;

  /** A mean is held to this many bits below a step. */
  private static final int FRACTION_BITS = 7;

  private static final double FINE = 1 << FRACTION_BITS;

  /**
   * @param floor the magnitude, as a value, up to which a quiet row need not be magnified
   */
  static Deviations of(Node x, int firstAxis, boolean centred, double floor, Builder b) {
    return x.type().dtype() == DType.INT8
        ? ofBytes(x, firstAxis, centred, b)
        : magnified(x, firstAxis, centred, floor, b);
  }

  private static Deviations ofBytes(Node x, int firstAxis, boolean centred, Builder b) {
    Codes codes = new Codes(b);
    TensorType type = Codes.int16(x.type().scale() / FINE);
    if (!centred) {
      return new Deviations(codes.requantize(x, type), 0x1p30, Optional.empty());
    }
    // The zero point cancels.
    Node wide = b.addLike(type, Rescale.by(List.of(FINE), DType.INT8, 0, DType.INT16, 0), x);
    Node means = means(x, firstAxis, type, b);
    Node differences = b.add(IntegerBinary.SUB, codes.widen(wide, 1), codes.widen(means, 1));
    // Some lie further out, but the mean of the squares does not.
    return new Deviations(codes.rescale(differences, 1, type), 0x1p28, Optional.empty());
  }

  /** Int16 has no bits to spare, and its rows can differ a thousandfold, so each gets a gain. */
  private static Deviations magnified(
      Node x, int firstAxis, boolean centred, double floor, Builder b) {
    Codes codes = new Codes(b);
    Node top = codes.widen(codes.reduce(Reduce.Kind.MAX, x, firstAxis), 1);
    Node bottom = codes.widen(codes.reduce(Reduce.Kind.MIN, x, firstAxis), 1);
    Node reach =
        centred
            ? b.add(IntegerBinary.SUB, top, bottom)
            : b.add(
                IntegerBinary.MAXIMUM,
                top,
                b.add(IntegerBinary.SUB, Formulas.scalar(b, top, 0), bottom));
    double least = Doubles.constrainToRange(Math.ceil(floor / x.type().scale()), 2, 0xffff);
    Node zeros = b.add(new Clz(), Formulas.binary(b, IntegerBinary.MAXIMUM, reach, least));
    Node gains =
        b.add(
            IntegerBinary.LOGICAL_LEFT_SHIFT,
            Formulas.scalar(b, zeros, 1),
            Formulas.binary(b, IntegerBinary.SUB, zeros, 1));
    // Each step on all elements is one that the NPU fuses, where int32 would take four times as
    // long.
    TensorType type = Codes.int16(x.type().scale());
    Node middle = codes.rescale(b.add(IntegerBinary.ADD, top, bottom), 0.5, type);
    Node factors = codes.rescale(gains, 4 / UNIT_GAIN, TensorType.of(DType.INT16));
    Node spread = codes.product(centred ? difference(x, middle, type, b) : x, factors, 0.25, type);
    if (centred) {
      Node means = means(spread, firstAxis, TensorType.of(DType.INT32), b);
      spread = difference(spread, codes.rescale(means, 1 / FINE, type), type, b);
    }
    return new Deviations(spread, 0x1p28, Optional.of(gains));
  }

  private static Node difference(Node x, Node y, TensorType like, Builder b) {
    Codes codes = new Codes(b);
    return codes.rescale(b.add(IntegerBinary.SUB, codes.widen(x, 1), codes.widen(y, 1)), 1, like);
  }

  private static Node means(Node x, int firstAxis, TensorType like, Builder b) {
    Codes codes = new Codes(b);
    Node sums = codes.rowSums(codes.raw(x, 1), firstAxis);
    return Formulas.reshape(
        b,
        codes.rescale(sums, FINE * sums.shape().size() / x.shape().size(), like),
        Codes.perRow(x.shape(), firstAxis));
  }
}
