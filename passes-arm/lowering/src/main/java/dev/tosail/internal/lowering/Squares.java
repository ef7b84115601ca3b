package dev.tosail.internal.lowering;

import com.google.common.math.IntMath;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.Mul;
import dev.tosail.ops.tosa.Rescale;
import java.math.RoundingMode;
import java.util.Optional;

/**
 * The sum of the squared deviations in each row of a norm, as a vector of int32. Side by side on
 * the last axis, the NPU takes many rows at once.
 *
 * @param shrink the factor by which the sums are smaller than those of the deviations' codes
 */
record Squares(Node sums, double shrink) {
  /** Rounding can take a sum below 0, but by less than this. */
  static final int ROUNDING = 3;

  /** An int8 code has this many bits below its sign, and its square twice as many. */
  private static final int BITS = 7;

  private static final int MEAN_FRACTION = 23;

  /**
   * @param epsilon what will be added for each element, in squares of the deviations' codes
   */
  static Squares of(Deviations spread, int firstAxis, double epsilon, Builder b) {
    Codes codes = new Codes(b);
    Node deviations = spread.codes();
    int length = deviations.shape().size(firstAxis, deviations.shape().rank());
    double shrink =
        Math.min(
            0.5, (0x1p31 - 2.0 * length) / (length * 1.01 * (spread.largestSquare() + epsilon)));
    Node squares = codes.product(deviations, deviations, shrink, TensorType.of(DType.INT32));
    return new Squares(codes.rowSums(squares, firstAxis), shrink);
  }

  /**
   * For int8, as {@code sum(x * x) - sum(x) * mean(x)}. Its terms are exact in int16, so no int32
   * tensor is as large as the rows. Empty if their sum leaves no room.
   */
  static Optional<Squares> aboutMeans(Node x, int firstAxis, double epsilon, Builder b) {
    int length = x.shape().size(firstAxis, x.shape().rank());
    double largest = length * 1.01 * (Math.scalb(1.0, 2 * BITS) + Math.scalb(epsilon, -2 * BITS));
    int fraction = Math.getExponent(0x1p31 / largest);
    if (fraction < 0) {
      return Optional.empty();
    }
    Codes codes = new Codes(b);
    Node raw = codes.raw(x, 1);
    Node squares = b.add(Rescale.exact(DType.INT32, DType.INT16), b.add(new Mul(0), raw, raw));
    Node ofSquares = codes.rowSums(codes.raw(squares, 1), firstAxis);
    Node sums = codes.rowSums(raw, firstAxis);
    int shift = BITS + IntMath.log2(length, RoundingMode.FLOOR);
    Node means =
        Formulas.binary(
            b, new Mul(shift), sums, Math.rint(Math.scalb(1.0 / length, MEAN_FRACTION + shift)));
    Node about =
        b.add(
            IntegerBinary.SUB,
            Formulas.binary(b, new Mul(0), ofSquares, 1 << fraction),
            b.add(new Mul(MEAN_FRACTION - fraction), sums, means));
    return Optional.of(new Squares(about, Math.scalb(1.0, fraction - 2 * BITS)));
  }
}
