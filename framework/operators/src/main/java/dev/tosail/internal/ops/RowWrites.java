package dev.tosail.internal.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.ir.DType;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.stream.IntStream;

/** What the operators that write rows {@code [N, W, C]} into a table {@code [N, K, C]} share. */
public final class RowWrites {
  private RowWrites() {}

  /** The type of the result, for a table, int32 indices and rows. */
  public static TensorType infer(List<TensorType> in, Shape indices) {
    Operands.requireCount(in, 3);
    Shape table = in.get(0).shape();
    checkArgument(table.rank() == 3, "the table must have three axes");
    checkArgument(
        in.get(1).equals(TensorType.of(DType.INT32, indices))
            && in.get(2).shape().equals(table.with(1, indices.dim(-1))),
        "expected an int32 index for each row");
    return Operands.common(List.of(in.get(0), in.get(2))).withShape(table);
  }

  /** For each element of the rows, its place in the table. All N share the indices, or none do. */
  public static int[] places(List<Tensor> in) {
    Shape table = in.get(0).shape();
    Shape rows = in.get(2).shape();
    int[] indices = in.get(1).borrowInts();
    for (int index : indices) {
      checkArgument(
          index >= 0 && index < table.dim(1),
          "the index %s is outside a table of %s rows",
          index,
          table.dim(1));
    }
    int width = table.dim(2);
    int[] places = new int[rows.size()];
    for (int i = 0; i < places.length; i++) {
      int row = i / width;
      int target = row / rows.dim(1) * table.dim(1) + indices[row % indices.length];
      places[i] = target * width + i % width;
    }
    return places;
  }

  /** The table with its rows replaced. Of two rows with one index, the later stays. */
  public static Tensor replace(List<Tensor> in) {
    int[] places = places(in);
    TensorType type = in.get(0).type();
    if (type.dtype().isFloat()) {
      float[] result = in.get(0).floats();
      float[] rows = in.get(2).borrowFloats();
      IntStream.range(0, places.length).forEach(i -> result[places[i]] = rows[i]);
      return Tensor.ofFloats(type, result);
    }
    long[] result = in.get(0).longs();
    long[] rows = in.get(2).longs();
    IntStream.range(0, places.length).forEach(i -> result[places[i]] = rows[i]);
    return Tensor.ofLongs(type, result);
  }
}
