package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;

/**
 * Combines the bits of two integer or boolean operands of one kind and rank. Axes of size 1
 * broadcast. As in PyTorch, a shift by a negative distance or beyond the width shifts all bits out.
 */
public enum Bitwise implements Elementwise {
  AND,
  OR,
  XOR,
  SHIFT_LEFT,
  /** Keeps the sign, and so rounds down. */
  SHIFT_RIGHT;

  @Override
  public TensorType infer(List<TensorType> in) {
    TensorType type = Operands.broadcast(in);
    checkArgument(
        !type.dtype().isFloat() && !(isShift() && type.dtype() == DType.BOOL),
        "%s is not supported",
        type.dtype());
    return type;
  }

  /** Whether the second operand is a distance. */
  public boolean isShift() {
    return this == SHIFT_LEFT || this == SHIFT_RIGHT;
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    TensorType type = infer(Operands.typesOf(in));
    return Tensor.ofLongs(
        type, Operands.zip(in, type.shape(), (x, y) -> Cast.wrap(apply(x, y), type.dtype())));
  }

  private long apply(long x, long y) {
    boolean far = y < 0 || y >= Long.SIZE;
    return switch (this) {
      case AND -> x & y;
      case OR -> x | y;
      case XOR -> x ^ y;
      case SHIFT_LEFT -> far ? 0 : x << y;
      case SHIFT_RIGHT -> x >> (far ? Long.SIZE - 1 : y);
    };
  }
}
