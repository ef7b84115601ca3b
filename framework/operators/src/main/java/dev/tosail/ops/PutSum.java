package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.RowWrites;
import dev.tosail.ir.DType;
import dev.tosail.ir.Op;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Like {@link Put}, but each row is added to the one at its index. */
public record PutSum() implements Op {
  @Override
  public TensorType infer(List<TensorType> in) {
    TensorType type = new Put(false).infer(in);
    checkArgument(type.dtype() != DType.BOOL, "%s is not supported", type.dtype());
    return type;
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    int[] places = RowWrites.places(in);
    TensorType type = in.get(0).type();
    if (type.dtype().isFloat()) {
      float[] sums = in.get(0).floats();
      float[] rows = in.get(2).borrowFloats();
      IntStream.range(0, places.length).forEach(i -> sums[places[i]] += rows[i]);
      return Tensor.ofFloats(type, sums);
    }
    long[] sums = in.get(0).longs();
    long[] rows = in.get(2).longs();
    IntStream.range(0, places.length).forEach(i -> sums[places[i]] += rows[i]);
    Arrays.setAll(sums, i -> Cast.wrap(sums[i], type.dtype()));
    return Tensor.ofLongs(type, sums);
  }
}
