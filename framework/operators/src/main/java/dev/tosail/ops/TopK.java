package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Floats;
import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The largest or smallest elements of each row of the last axis, in order, and their int64 indices.
 * NaN is larger than any number. Here the first of equal elements leads, which no kernel promises.
 */
public record TopK(int count, boolean largest) implements Operator {
  @Override
  public List<TensorType> inferAll(List<TensorType> in) {
    TensorType input = Operands.only(in);
    int last = input.shape().rank() - 1;
    Operands.requireAxis(input, last);
    checkArgument(input.dtype() != DType.BOOL, "%s is not supported", input.dtype());
    checkArgument(count > 0 && count <= input.shape().dim(last), "a row has no %s elements", count);
    Shape shape = input.shape().with(last, count);
    return List.of(input.withShape(shape), TensorType.of(DType.INT64, shape));
  }

  @Override
  public List<Tensor> evalAll(List<Tensor> in) {
    List<TensorType> types = inferAll(Operands.typesOf(in));
    Tensor x = in.get(0);
    int length = x.shape().dim(-1);
    boolean real = x.type().dtype().isFloat();
    float[] floats = x.borrowFloats();
    long[] longs = x.longs();
    // Adding 0 makes the two zeros equal.
    Comparator<Integer> rising =
        real
            ? Comparator.comparingDouble(i -> floats[i] + 0.0)
            : Comparator.comparingLong(i -> longs[i]);
    int[] picked =
        IntStream.range(0, x.shape().size() / length)
            .flatMap(
                row ->
                    IntStream.range(row * length, (row + 1) * length)
                        .boxed()
                        .sorted(largest ? rising.reversed() : rising)
                        .limit(count)
                        .mapToInt(i -> i))
            .toArray();
    return List.of(
        real
            ? Tensor.ofFloats(
                types.get(0),
                Floats.toArray(IntStream.of(picked).mapToObj(i -> floats[i]).toList()))
            : Tensor.ofLongs(types.get(0), IntStream.of(picked).mapToLong(i -> longs[i]).toArray()),
        Tensor.ofInts(types.get(1), IntStream.of(picked).map(i -> i % length).toArray()));
  }
}
