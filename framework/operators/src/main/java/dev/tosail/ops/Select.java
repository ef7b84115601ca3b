package dev.tosail.ops;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.tosa.TosaOp;
import java.util.Arrays;
import java.util.List;

/**
 * Takes the second operand's element where the first is true, and else the third's. All have one
 * rank, and axes of size 1 broadcast.
 */
public record Select() implements Movement, Elementwise, TosaOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireCount(in, 3);
    Operands.requireOneOf(in.get(0), DType.BOOL);
    List<TensorType> choices = in.subList(1, 3);
    TensorType both = TensorType.of(DType.BOOL, Operands.broadcast(choices).shape());
    return Operands.common(choices).withShape(Operands.broadcast(List.of(in.get(0), both)).shape());
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    TensorType type = infer(Operands.typesOf(in));
    List<Tensor> full = in.stream().map(operand -> Operands.expand(operand, type.shape())).toList();
    int[] mask = full.get(0).borrowInts();
    if (!type.dtype().isFloat()) {
      long[] chosen = full.get(1).longs();
      long[] result = full.get(2).longs();
      Arrays.setAll(result, i -> mask[i] != 0 ? chosen[i] : result[i]);
      return Tensor.ofLongs(type, result);
    }
    float[] chosen = full.get(1).borrowFloats();
    float[] result = full.get(2).floats();
    for (int i = 0; i < result.length; i++) {
      result[i] = mask[i] != 0 ? chosen[i] : result[i];
    }
    return Tensor.ofFloats(type, result);
  }

  @Override
  public String tosaName() {
    return "SELECT";
  }
}
