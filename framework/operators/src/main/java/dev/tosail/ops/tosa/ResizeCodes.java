package dev.tosail.ops.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Resize;
import java.util.List;
import java.util.stream.DoubleStream;

/** Resizes int8 or int16. A blend is left undivided, in int32 or int48. */
public record ResizeCodes(Resize grid) implements CodeOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    TensorType image = Operands.only(in);
    Operands.requireOneOf(image, DType.INT8, DType.INT16);
    Shape shape = grid.shape(image.shape());
    checkArgument(
        grid.height().suitsTosa(image.shape().dim(1))
            && grid.width().suitsTosa(image.shape().dim(2)),
        "the grid is beyond TOSA's limits");
    return grid.linear()
        ? TensorType.of(image.dtype() == DType.INT8 ? DType.INT32 : DType.INT48, shape)
        : image.withShape(shape);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return Tensor.ofLongs(
        infer(Operands.typesOf(in)),
        DoubleStream.of(grid.weightedSums(in.get(0))).mapToLong(sum -> (long) sum).toArray());
  }

  @Override
  public String tosaName() {
    return "RESIZE";
  }
}
