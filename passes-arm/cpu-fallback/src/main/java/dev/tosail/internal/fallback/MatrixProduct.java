package dev.tosail.internal.fallback;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.ir.Op;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Linear;
import java.util.List;

/** Multiplies {@code [N, I]} by {@code [I, O]}, and adds a bias {@code [O]}. */
public record MatrixProduct() implements Op {
  static final Permutation SWAP = Permutation.of(1, 0);

  @Override
  public TensorType infer(List<TensorType> in) {
    checkArgument(
        in.size() == 3 && in.get(0).shape().rank() == 2, "expected two matrices and a bias");
    return new Linear()
        .infer(List.of(in.get(0), in.get(1).withShape(SWAP.apply(in.get(1).shape())), in.get(2)));
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return new Linear().eval(List.of(in.get(0), in.get(1).transpose(SWAP), in.get(2)));
  }
}
