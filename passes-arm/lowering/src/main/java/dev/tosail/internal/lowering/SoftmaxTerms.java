package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Exponentials;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.ops.tosa.Rescale;
import java.util.List;
import java.util.Optional;

/** Lowers {@link Exponentials}: each difference of two int8 codes has an entry in one table. */
final class SoftmaxTerms {
  private SoftmaxTerms() {}

  static Node lower(Node node, int axis, Builder b) {
    TensorType type = node.type();
    if (type.dtype() != DType.INT8 || type.zeroPoint() != Byte.MIN_VALUE) {
      throw new Refusal("its result must be int8 with 0 at the lowest code", "Quantize it so");
    }
    Codes codes = new Codes(b);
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

  /** How many steps each value lies above its row's largest unmasked one: -255 to 0, as int32. */
  static Node differences(Node node, int axis, Builder b) {
    if (node.input(0).type().dtype() != DType.INT8) {
      throw new Refusal("it has a lowering for int8 only", "Quantize it to int8");
    }
    Codes codes = new Codes(b);
    Node x = masked(node.input(0), node, b);
    Node largest = b.add(new IntegerReduce(Reduce.Kind.MAX, axis), x);
    return b.add(IntegerBinary.SUB, codes.widen(x, 1), codes.widen(largest, 1));
  }

  /** The node's mask, as the lowest int8 code for 0 and the highest for 1. */
  static Optional<Node> mask(Node node) {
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
    return mask(node)
        .map(
            mask ->
                b.add(
                    Rescale.by(List.of(1.0), DType.INT32, 0, DType.INT8, 0),
                    b.add(IntegerBinary.MINIMUM, raw(x, b), raw(mask, b))))
        .orElse(x);
  }

  private static Node raw(Node x, Builder b) {
    return b.add(Rescale.by(List.of(1.0), DType.INT8, 0, DType.INT32, 0), x);
  }
}
