package dev.tosail.ops.tosa;

import dev.tosail.internal.ops.Operands;
import dev.tosail.internal.ops.Windows;
import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.MaxPool;
import dev.tosail.ops.Window;
import java.util.List;

/** The largest element in each window over NHWC. */
public record MaxPool2d(Window window) implements WindowOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireOneOf(Operands.only(in), DType.INT8, DType.INT16, DType.FLOAT16, DType.FLOAT32);
    Windows.requirePoolPadding(window);
    return Operands.common(in).withShape(Windows.slideExactly(window, in.get(0)));
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    // Float32 holds every code exactly.
    Tensor x = in.get(0);
    Tensor values = Tensor.ofFloats(TensorType.of(DType.FLOAT32, x.shape()), x.borrowFloats());
    return Tensor.ofFloats(
        infer(Operands.typesOf(in)), Planes.eval(new MaxPool(window), values).borrowFloats());
  }

  @Override
  public MaxPool2d withWindow(Window other) {
    return new MaxPool2d(other);
  }

  @Override
  public String tosaName() {
    return "MAX_POOL2D";
  }
}
