package dev.tosail.internal.lowering;

import com.google.common.math.DoubleMath;
import com.google.common.math.IntMath;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.MatMul;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.IntegerMatMul;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.ops.tosa.Mul;
import java.math.RoundingMode;

/** Lowers products of two computed matrices. */
final class Products {
  /** The magnitude up to which sums and means fill int32. */
  private static final double FULL = 0x1p30;

  private Products() {}

  static Node matMul(Node node, MatMul product, Builder b) {
    double factor = product.factor() * node.input(0).type().scale() * node.input(1).type().scale();
    return Formulas.reshape(
        b,
        new Codes(b).rescale(sums(node, b), factor / node.type().scale(), node.type()),
        node.shape());
  }

  /** Divides the exact sums of products by the exact sums of the weights. */
  static Node weightedMean(Node node, Builder b) {
    Codes codes = new Codes(b);
    Node weights = Formulas.batched(b, node.input(0));
    Node sums = sums(node, b);
    double shrink = 1;
    if (sums.type().dtype() == DType.INT48) {
      shrink = 1.0 / IntMath.ceilingPowerOfTwo(weights.shape().dim(2));
      sums = codes.rescale(sums, shrink, TensorType.of(DType.INT32));
    }
    int heaviest = (int) Math.max(1, Math.round(1 / weights.type().scale()));
    Node totals = b.add(new IntegerReduce(Reduce.Kind.SUM, 2), codes.widen(weights, 1));
    Node flat = Formulas.reshape(b, totals, totals.shape().size());
    Inverses.Reciprocal share =
        new Inverses(b)
            .reciprocal(Formulas.binary(b, IntegerBinary.MAXIMUM, flat, heaviest), heaviest);
    double one = share.numerator() * shrink;
    int shift =
        Math.max(
            0, 1 + DoubleMath.log2(one * Codes.reach(node.input(1)) / FULL, RoundingMode.CEILING));
    Node means = b.add(new Mul(shift), sums, Formulas.reshape(b, share.codes(), totals.shape()));
    double unit = Math.scalb(node.input(1).type().scale() / one, shift);
    return Formulas.reshape(
        b, codes.rescale(means, unit / node.type().scale(), node.type()), node.shape());
  }

  private static Node sums(Node node, Builder b) {
    Node left = Formulas.batched(b, node.input(0));
    Node right = Formulas.batched(b, node.input(1));
    if (left.type().dtype() != right.type().dtype()) {
      throw new Refusal("its operands have codes of different widths", "Quantize both alike");
    }
    int depth = left.shape().dim(2);
    if (left.type().dtype() == DType.INT8
        && depth * Codes.reach(left) * Codes.reach(right) > Integer.MAX_VALUE) {
      throw new Refusal(
          "a sum of " + depth + " products can overflow int32", "Split it, and add the parts");
    }
    return b.add(new IntegerMatMul(left.type().zeroPoint(), right.type().zeroPoint()), left, right);
  }
}
