package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Bitwise;
import dev.tosail.ops.Cast;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.IntegerCast;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.ops.tosa.Logic;
import dev.tosail.ops.tosa.Mul;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;

/**
 * Lowers arithmetic on plain integers. TOSA computes in int32, and narrowing wraps as PyTorch does.
 */
final class Integers {
  private static final Set<DType> KINDS = Set.of(DType.BOOL, DType.INT8, DType.INT16, DType.INT32);
  private static final int FURTHEST_SHIFT = Integer.SIZE - 1;

  private final Builder b;

  Integers(Builder b) {
    this.b = b;
  }

  Optional<Node> lower(Node node) {
    Operator op = node.op();
    boolean computes =
        op instanceof Binary
            || op instanceof Bitwise
            || op instanceof Compare
            || op instanceof Reduce;
    if (!computes || node.inputs().stream().anyMatch(x -> x.type().values().dtype().isFloat())) {
      return Optional.empty();
    }
    DType kind = node.input(0).type().dtype();
    if (!KINDS.contains(kind)) {
      throw new Refusal(
          "integer TOSA does not compute in " + kind, "Compute in int8, int16 or int32");
    }
    if (op instanceof Reduce reduce) {
      return Optional.of(reduce(node.input(0), reduce));
    }
    Optional<Logic> direct = Logic.of(op, kind);
    if (direct.isPresent()) {
      return Optional.of(b.add(direct.get(), node.inputs()));
    }
    Node x = widen(node.input(0));
    Node y = widen(node.input(1));
    if (op instanceof Compare) {
      return Optional.of(b.add(op, x, y));
    }
    Node wide =
        op instanceof Binary binary
            ? b.add(inTosa(binary), x, y)
            : shift(op == Bitwise.SHIFT_LEFT, x, y, kind);
    // A rescale saturates, which suits results that cannot overflow, and the NPU fuses it.
    boolean fits = op == Binary.MAXIMUM || op == Binary.MINIMUM || op == Bitwise.SHIFT_RIGHT;
    return Optional.of(
        fits && kind != DType.INT32
            ? new Codes(b).rescale(wide, 1, node.type())
            : cast(wide, kind));
  }

  private static Operator inTosa(Binary op) {
    return switch (op) {
      case ADD -> IntegerBinary.ADD;
      case SUBTRACT -> IntegerBinary.SUB;
      case MULTIPLY -> new Mul(0);
      case DIVIDE -> IntegerBinary.INTDIV;
      case MAXIMUM -> IntegerBinary.MAXIMUM;
      case MINIMUM -> IntegerBinary.MINIMUM;
    };
  }

  private Node shift(boolean left, Node x, Node distance, DType kind) {
    if (left && kind != DType.INT32) {
      // A negative distance empties the result, like one of the kind's whole width.
      Node positive =
          b.add(
              IntegerBinary.MAXIMUM,
              distance,
              Formulas.binary(b, new Mul(0), distance, -kind.bits()));
      return b.add(
          IntegerBinary.LOGICAL_LEFT_SHIFT,
          x,
          Formulas.binary(b, IntegerBinary.MINIMUM, positive, kind.bits()));
    }
    long[] bits =
        distance
            .constant()
            .map(Tensor::longs)
            .filter(all -> LongStream.of(all).allMatch(d -> d >= 0 && d <= FURTHEST_SHIFT))
            .orElseThrow(
                () ->
                    new Refusal(
                        "TOSA shifts by 0 to 31 bits, and this distance may be another",
                        "Shift by a constant"));
    if (left) {
      return b.add(IntegerBinary.LOGICAL_LEFT_SHIFT, x, distance);
    }
    // The NPU's shift adds half a unit first. Take that off, from values that stay within int32.
    long[] halves = LongStream.of(bits).map(d -> (1L << d) / 2).toArray();
    Node lowest =
        b.constant(
            Tensor.ofLongs(
                distance.type(),
                LongStream.of(halves).map(half -> Integer.MIN_VALUE + half).toArray()));
    Node lowered =
        b.add(
            IntegerBinary.SUB,
            b.add(IntegerBinary.MAXIMUM, x, lowest),
            b.constant(Tensor.ofLongs(distance.type(), halves)));
    return b.add(IntegerBinary.ARITHMETIC_RIGHT_SHIFT, lowered, distance);
  }

  private Node reduce(Node x, Reduce reduce) {
    DType kind = x.type().dtype();
    Node result =
        cast(
            x,
            reduce.kind() == Reduce.Kind.SUM
                ? DType.INT32
                : kind == DType.BOOL ? DType.INT8 : kind);
    for (int axis : reduce.axes()) {
      if (x.shape().dim(axis) != 1) {
        result = b.add(new IntegerReduce(reduce.kind(), axis), result);
      }
    }
    return cast(result, kind);
  }

  private Node widen(Node x) {
    return x.constant()
        .map(value -> b.constant(new Cast(DType.INT32).eval(List.of(value))))
        .orElseGet(() -> cast(x, DType.INT32));
  }

  private Node cast(Node x, DType to) {
    return x.type().dtype() == to ? x : b.add(new IntegerCast(to), x);
  }
}
