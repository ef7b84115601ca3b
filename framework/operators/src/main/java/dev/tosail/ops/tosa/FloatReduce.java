package dev.tosail.ops.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Reduce;
import java.util.List;
import java.util.Optional;

/** Reduces one axis of floats to size 1. NaN propagates. */
public record FloatReduce(Reduce.Kind kind, int axis) implements CodeOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireFloats(in);
    checkArgument(kind != Reduce.Kind.MEAN, "TOSA has no mean");
    return new Reduce(kind, List.of(axis)).infer(in);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return new Reduce(kind, List.of(axis)).eval(in);
  }

  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    return Reordered.all(new FloatReduce(kind, order.positionOf(axis)), in, order);
  }

  @Override
  public String tosaName() {
    return "REDUCE_" + kind;
  }
}
