package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.ArrayList;
import java.util.List;

/**
 * Looks up rows of a table {@code [K, C]} by int32 or int64 indices of any shape, as an embedding
 * does.
 */
public record Gather() implements Movement {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireCount(in, 2);
    checkArgument(in.get(0).shape().rank() == 2, "the table must have two axes");
    Operands.requireOneOf(in.get(1).values(), DType.INT32, DType.INT64);
    Shape indices = in.get(1).shape();
    return Operands.common(in.subList(0, 1))
        .withShape(indices.replace(indices.rank(), indices.rank(), in.get(0).shape().dim(1)));
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    Tensor table = in.get(0);
    int width = table.shape().dim(1);
    // The empty first part stands for a lookup of no indices.
    List<Tensor> rows = new ArrayList<>(List.of(table.strided(Shape.of(0), 0, new int[] {1})));
    for (long index : in.get(1).longs()) {
      checkArgument(
          index >= 0 && index < table.shape().dim(0),
          "the index %s is outside a table of %s rows",
          index,
          table.shape().dim(0));
      rows.add(table.strided(Shape.of(width), (int) index * width, new int[] {1}));
    }
    return Tensor.concat(rows, 0).reshape(infer(Operands.typesOf(in)).shape());
  }
}
