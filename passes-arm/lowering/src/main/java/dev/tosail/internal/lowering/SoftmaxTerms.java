package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Exponentials;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.ops.tosa.Mul;
import dev.tosail.ops.tosa.Rescale;
import java.util.List;
import java.util.Optional;

/** Lowers {@link Exponentials}, which are also the terms of a softmax. */
final class SoftmaxTerms {
  /** The code of a wide term that stands for 1. */
  static final int ONE = Short.MAX_VALUE;

  /** This far below the largest value, a wide term rounds to 0. */
  private static final double DEPTH = Math.log(2.0 * ONE + 1);

  private SoftmaxTerms() {}

  static Node lower(Node node, int axis, Builder b) {
    TensorType type = node.type();
    Codes codes = new Codes(b);
    if (node.input(0).type().dtype() != DType.INT8
        || type.dtype() != DType.INT8
        || type.zeroPoint() != Byte.MIN_VALUE) {
      return codes.rescale(wide(node, axis, b), 1 / (ONE * type.scale()), type);
    }
    // Each difference of two int8 codes has an entry in one table.
    Node index =
        b.add(
            Rescale.by(List.of(1.0), DType.INT32, 0, DType.INT8, Byte.MAX_VALUE),
            differences(node, axis, b));
    double scale = node.input(0).type().scale();
    Node terms =
        codes.lookUp(
            index,
            code -> Math.exp((code - Byte.MAX_VALUE) * scale) / type.scale() + Byte.MIN_VALUE);
    return masked(terms, node, b);
  }

  /** The terms with 15 bits, as int32. */
  static Node wide(Node node, int axis, Builder b) {
    Codes codes = new Codes(b);
    TensorType scores = node.input(0).type();
    // From int8, each difference falls on an entry, so nothing is interpolated.
    double spread =
        scores.dtype() == DType.INT8 ? 128 : Math.min(scores.scale() * ONE / DEPTH, 128);
    Node index = codes.rescale(differences(node, axis, b), spread, TensorType.of(DType.INT16));
    Node looked =
        codes.lookUp(index, code -> ONE * Math.exp(Math.min(code, 0) / spread * scores.scale()));
    Node terms = codes.widen(codes.roundLookUp(looked), 1);
    return mask(node)
        .map(mask -> b.add(new Mul(0), terms, codes.widen(mask, mask.type().scale())))
        .orElse(terms);
  }

  /** How many steps each value lies above its row's largest unmasked one: 0 or less, as int32. */
  private static Node differences(Node node, int axis, Builder b) {
    Codes codes = new Codes(b);
    Node x = masked(node.input(0), node, b);
    Node largest = b.add(new IntegerReduce(Reduce.Kind.MAX, axis), x);
    return b.add(IntegerBinary.SUB, codes.widen(x, 1), codes.widen(largest, 1));
  }

  /** The node's mask, as the lowest int8 code for 0 and the highest for 1. */
  private static Optional<Node> mask(Node node) {
    Optional<Node> mask = node.inputs().stream().skip(1).findFirst();
    if (mask.map(Node::type)
        .filter(
            type ->
                type.dtype() != DType.INT8
                    || type.zeroPoint() != Byte.MIN_VALUE
                    || Math.round(1 / type.scale()) != 255)
        .isPresent()) {
      throw new Refusal("its mask does not span the int8 codes", "Quantize it from 0 to 1");
    }
    return mask;
  }

  /** Sinks codes to the lowest where the mask is 0, which needs no booleans. */
  private static Node masked(Node x, Node node, Builder b) {
    Codes codes = new Codes(b);
    DType dtype = x.type().dtype();
    double beyondCodes = dtype == DType.INT8 ? 1 : 512;
    return mask(node)
        .map(
            mask ->
                b.add(
                    Rescale.exact(DType.INT32, dtype),
                    b.add(IntegerBinary.MINIMUM, codes.raw(x, 1), codes.raw(mask, beyondCodes))))
        .orElse(x);
  }
}
