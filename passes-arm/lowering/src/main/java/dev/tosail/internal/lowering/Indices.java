package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Cast;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.tosa.GatherRows;
import dev.tosail.ops.tosa.IntegerCast;
import java.util.Set;

/** Lowers the operators on plain integers. */
final class Indices {
  private static final Set<DType> CASTABLE =
      Set.of(DType.BOOL, DType.INT8, DType.INT16, DType.INT32);

  private Indices() {}

  static Node gather(Node node, Builder b) {
    Node table = node.input(0);
    Node indices = node.input(1);
    if (indices.type().dtype() != DType.INT32) {
      throw new Refusal(
          "its indices are int64", "Keep the 'canonicalize' pass, which narrows them");
    }
    if (table.type().dtype() == DType.BOOL) {
      // TOSA gathers no booleans.
      return Formulas.cast(
          b, b.add(node.op(), Formulas.cast(b, table, DType.INT8), indices), DType.BOOL);
    }
    Node rows =
        b.add(
            new GatherRows(),
            Formulas.withRank(b, table, 3),
            Formulas.reshape(b, indices, 1, indices.shape().size()));
    return Formulas.reshape(b, rows, node.shape());
  }

  static Node cast(Node node, Cast cast, Builder b) {
    Node x = node.input(0);
    DType from = x.type().values().dtype();
    if (node.type().isQuantized()
        && (CASTABLE.contains(from) || from == DType.UINT8)
        && from != DType.BOOL) {
      return toCodes(x, node.type(), b);
    }
    if (!CASTABLE.contains(from) || !CASTABLE.contains(cast.to())) {
      throw new Refusal(
          "integer TOSA cannot convert " + from + " to " + cast.to(),
          "Convert outside the model, or at its inputs and outputs");
    }
    return from == cast.to() ? x : b.add(new IntegerCast(cast.to()), x);
  }

  /** An integer is a code of the scale 1. */
  private static Node toCodes(Node x, TensorType like, Builder b) {
    Codes codes = new Codes(b);
    if (x.type().dtype() != DType.UINT8) {
      return codes.rescale(x, 1 / like.scale(), like);
    }
    return like.dtype() == DType.INT8
        ? codes.lookUp(
            UnsignedBytes.signed(b, x),
            bits -> Byte.toUnsignedInt((byte) bits) / like.scale() + like.zeroPoint())
        : codes.rescale(UnsignedBytes.widened(b, x, DType.INT16), 1 / like.scale(), like);
  }
}
