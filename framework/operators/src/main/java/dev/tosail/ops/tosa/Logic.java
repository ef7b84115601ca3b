package dev.tosail.ops.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Bitwise;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Elementwise;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** TOSA's comparisons of int32, its logic on booleans, and its logic on the bits of integers. */
@SuppressWarnings("ImmutableEnumChecker") // The meanings are enum constants.
public enum Logic implements CodeOp, Elementwise {
  EQUAL(Compare.EQUAL, DType.INT32),
  GREATER(Compare.GREATER, DType.INT32),
  GREATER_EQUAL(Compare.GREATER_EQUAL, DType.INT32),
  LOGICAL_AND(Bitwise.AND, DType.BOOL),
  LOGICAL_OR(Bitwise.OR, DType.BOOL),
  LOGICAL_XOR(Bitwise.XOR, DType.BOOL),
  BITWISE_AND(Bitwise.AND, DType.INT8, DType.INT16, DType.INT32),
  BITWISE_OR(Bitwise.OR, DType.INT8, DType.INT16, DType.INT32),
  BITWISE_XOR(Bitwise.XOR, DType.INT8, DType.INT16, DType.INT32);

  private final Elementwise meaning;
  private final List<DType> kinds;

  Logic(Elementwise meaning, DType... kinds) {
    this.meaning = meaning;
    this.kinds = List.of(kinds);
  }

  /** The one that computes an operator on an element kind, if TOSA has it. */
  public static Optional<Logic> of(Operator meaning, DType kind) {
    return Stream.of(values())
        .filter(op -> op.meaning.equals(meaning) && op.kinds.contains(kind))
        .findFirst();
  }

  @Override
  public TensorType infer(List<TensorType> in) {
    checkArgument(kinds.contains(Operands.broadcast(in).dtype()), "expected one of %s", kinds);
    return meaning.infer(in);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return meaning.eval(in);
  }

  @Override
  public String tosaName() {
    return name();
  }
}
