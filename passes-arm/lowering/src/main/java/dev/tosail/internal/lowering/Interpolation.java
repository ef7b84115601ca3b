package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Gather;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.IntegerCast;
import dev.tosail.ops.tosa.Mul;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/** Computes an int16 table bit for bit from two lookups, for a target that has no such table. */
final class Interpolation {
  private static final int SPACING = 128;

  private Interpolation() {}

  static Node lower(Node node, Builder b) {
    long[] entries = node.input(1).constant().orElseThrow().longs();
    Node x = b.add(new IntegerCast(DType.INT32), node.input(0));
    Node fromStart = Formulas.binary(b, IntegerBinary.ADD, x, -(double) Short.MIN_VALUE);
    Node index = Formulas.binary(b, IntegerBinary.INTDIV, fromStart, SPACING);
    Node fraction =
        b.add(IntegerBinary.SUB, fromStart, Formulas.binary(b, new Mul(0), index, SPACING));
    Node slope = lookUp(index, i -> entries[i + 1] - entries[i], b);
    return b.add(
        IntegerBinary.ADD,
        lookUp(index, i -> entries[i] * SPACING, b),
        b.add(new Mul(0), slope, fraction));
  }

  private static Node lookUp(Node index, IntToLongFunction entry, Builder b) {
    long[] values = IntStream.range(0, 512).mapToLong(entry).toArray();
    Node table = b.constant(Tensor.ofLongs(TensorType.of(DType.INT32, values.length, 1), values));
    return Formulas.reshape(b, b.add(new Gather(), table, index), index.shape());
  }
}
