package dev.tosail.ops.tosa;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.ArgReduce;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The int32 index of the first largest value along an axis, which is dropped. Codes are ordered
 * like their values, so this serves floats and codes alike.
 */
public record ArgMax(int axis) implements TosaOp {
  @Override
  public String mnemonic() {
    return "tosa.arg_max";
  }

  @Override
  public TensorType infer(List<TensorType> in) {
    return TensorType.of(DType.INT32, general().infer(in).shape());
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return Tensor.ofLongs(infer(Operands.typesOf(in)), general().eval(in).longs());
  }

  private ArgReduce general() {
    return new ArgReduce(true, OptionalInt.of(axis), false);
  }

  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    // The searched axis keeps its place, and the others are ordered around it.
    List<Integer> axes =
        new ArrayList<>(order.axes().stream().map(kept -> kept < axis ? kept : kept + 1).toList());
    axes.add(axis, axis);
    return Reordered.all(this, in, new Permutation(axes));
  }

  @Override
  public String tosaName() {
    return "ARGMAX";
  }
}
