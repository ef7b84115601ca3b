package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.internal.ops.Rows;
import dev.tosail.ir.DType;
import dev.tosail.ir.Op;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.OptionalInt;

/**
 * PyTorch's argmax and argmin: the int64 index of the first extreme value. NaN is more extreme than
 * any.
 *
 * @param largest true for argmax
 * @param axis the axis to search, or empty for the flattened tensor
 * @param keepAxes whether what was searched stays, with size 1
 */
public record ArgReduce(boolean largest, OptionalInt axis, boolean keepAxes) implements Op {
  @Override
  public TensorType infer(List<TensorType> in) {
    Shape shape = Operands.only(in).shape();
    checkArgument(shape.size() > 0, "there is nothing to search");
    if (axis.isEmpty()) {
      return TensorType.of(DType.INT64, Shape.ones(keepAxes ? shape.rank() : 0));
    }
    int searched = axis.getAsInt();
    Operands.requireAxis(in.get(0), searched);
    return TensorType.of(
        DType.INT64, keepAxes ? shape.with(searched, 1) : shape.replace(searched, searched + 1));
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    Tensor x = in.get(0);
    Rows rows =
        axis.isPresent()
            ? Rows.along(x.shape(), axis.getAsInt())
            : new Rows(1, x.shape().size(), 1);
    Rows.Comparison beats;
    if (x.type().dtype().isFloat()) {
      float[] v = x.borrowFloats();
      beats =
          (a, b) ->
              !Float.isNaN(v[b]) && (Float.isNaN(v[a]) || (largest ? v[a] > v[b] : v[a] < v[b]));
    } else {
      long[] v = x.longs();
      beats = (a, b) -> largest ? v[a] > v[b] : v[a] < v[b];
    }
    return Tensor.ofInts(infer(Operands.typesOf(in)), rows.best(beats));
  }
}
