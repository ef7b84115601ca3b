package dev.tosail.internal.lowering;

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
import dev.tosail.spi.Target;

/** Lowers products of two computed matrices. */
final class Products {
  /** Leaves int32 room for a mean of differences of int8 codes, times a reciprocal of 23 bits. */
  private static final int MEAN_SHIFT = 8;

  private Products() {}

  static Node matMul(Node node, MatMul product, Builder b) {
    double factor = product.factor() * node.input(0).type().scale() * node.input(1).type().scale();
    return Formulas.reshape(
        b,
        new Codes(b).rescale(sums(node, b), factor / node.type().scale(), node.type()),
        node.shape());
  }

  /** Divides the exact sums of products by the exact sums of the weights. */
  static Node weightedMean(Node node, Builder b, Target target) {
    Codes codes = new Codes(b);
    Node weights = Formulas.batched(b, node.input(0));
    Node sums = sums(node, b);
    if (sums.type().dtype() != DType.INT32) {
      throw new Refusal("it has a lowering for int8 only", "Quantize it to int8");
    }
    int one = (int) Math.max(1, Math.round(1 / weights.type().scale()));
    Node totals = b.add(new IntegerReduce(Reduce.Kind.SUM, 2), codes.widen(weights, 1));
    Node flat = Formulas.reshape(b, totals, totals.shape().size());
    Inverses.Reciprocal share =
        new Inverses(b, target)
            .reciprocal(Formulas.binary(b, IntegerBinary.MAXIMUM, flat, one), one);
    Node means =
        b.add(new Mul(MEAN_SHIFT), sums, Formulas.reshape(b, share.codes(), totals.shape()));
    double unit = node.input(1).type().scale() * (1 << MEAN_SHIFT) / share.numerator();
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
        && depth * reach(left) * reach(right) > Integer.MAX_VALUE) {
      throw new Refusal(
          "a sum of " + depth + " products can overflow int32", "Split it, and add the parts");
    }
    return b.add(new IntegerMatMul(left.type().zeroPoint(), right.type().zeroPoint()), left, right);
  }

  private static long reach(Node x) {
    TensorType type = x.type();
    return Math.max(type.dtype().max() - type.zeroPoint(), type.zeroPoint() - type.dtype().min());
  }
}
