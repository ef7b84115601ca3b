package dev.tosail.ops.tosa;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Elementwise;
import java.util.List;

/** Arithmetic on two int32 operands of one rank. Axes of size 1 broadcast. Overflow is an error. */
public enum IntegerBinary implements CodeOp, Elementwise {
  ADD,
  SUB,
  MAXIMUM,
  MINIMUM,
  /** Divides, truncating towards 0. */
  INTDIV,
  LOGICAL_LEFT_SHIFT,
  /** Shifts right with {@code round} set, which is the only form that Ethos-U55 has. */
  ARITHMETIC_RIGHT_SHIFT;

  @Override
  public TensorType infer(List<TensorType> in) {
    TensorType result = Operands.broadcast(in);
    Operands.requireOneOf(result, DType.INT32);
    return result;
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return Operands.zipExactly(in, infer(Operands.typesOf(in)), this::apply);
  }

  private long apply(long x, long y) {
    return switch (this) {
      case ADD -> x + y;
      case SUB -> x - y;
      case MAXIMUM -> Math.max(x, y);
      case MINIMUM -> Math.min(x, y);
      case INTDIV -> x / y;
      case LOGICAL_LEFT_SHIFT -> (int) (x << distance(y));
      case ARITHMETIC_RIGHT_SHIFT -> y == 0 ? x : Rescale.scale(x, 1, distance(y));
    };
  }

  private static int distance(long bits) {
    if (bits < 0 || bits >= Integer.SIZE) {
      throw new ArithmeticException("cannot shift by " + bits);
    }
    return (int) bits;
  }

  @Override
  public String tosaName() {
    return name();
  }
}
