package dev.tosail.ops.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Reduce;
import java.util.List;
import java.util.Optional;

/** Reduces one axis to size 1. Sums are of int32 only. */
public record IntegerReduce(Reduce.Kind kind, int axis) implements CodeOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    TensorType input = Operands.only(in);
    Operands.requireAxis(input, axis);
    checkArgument(kind != Reduce.Kind.MEAN, "TOSA has no mean");
    Shape shape = input.shape().with(axis, 1);
    if (kind == Reduce.Kind.SUM) {
      Operands.requireOneOf(input, DType.INT32);
      return TensorType.of(DType.INT32, shape);
    }
    Operands.requireOneOf(input, DType.INT8, DType.INT16, DType.INT32);
    return Operands.common(in).withShape(shape);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    Tensor wide = Tensor.ofLongs(TensorType.of(DType.INT64, in.get(0).shape()), in.get(0).longs());
    return Operands.exact(
        infer(Operands.typesOf(in)), new Reduce(kind, List.of(axis)).eval(List.of(wide)).longs());
  }

  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    return Reordered.all(new IntegerReduce(kind, order.positionOf(axis)), in, order);
  }

  @Override
  public String tosaName() {
    return "REDUCE_" + kind;
  }
}
