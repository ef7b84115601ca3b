package dev.tosail.ops;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.Arrays;
import java.util.List;

/**
 * Compares two operands of one element kind and rank, giving booleans. Axes of size 1 broadcast.
 */
public enum Compare implements Elementwise {
  EQUAL,
  GREATER,
  GREATER_EQUAL;

  @Override
  public TensorType infer(List<TensorType> in) {
    return TensorType.of(DType.BOOL, Operands.broadcast(in).shape());
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    TensorType type = infer(Operands.typesOf(in));
    if (!in.get(0).type().dtype().isFloat()) {
      return Tensor.ofLongs(type, Operands.zip(in, type.shape(), (x, y) -> answer(x == y, x > y)));
    }
    float[] left = Operands.expand(in.get(0), type.shape()).borrowFloats();
    float[] right = Operands.expand(in.get(1), type.shape()).borrowFloats();
    int[] result = new int[left.length];
    Arrays.setAll(result, i -> answer(left[i] == right[i], left[i] > right[i]));
    return Tensor.ofInts(type, result);
  }

  private int answer(boolean equal, boolean greater) {
    return (equal && this != GREATER) || (greater && this != EQUAL) ? 1 : 0;
  }
}
