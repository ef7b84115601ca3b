package dev.tosail.ops.tosa;

import dev.tosail.internal.ops.Operands;
import dev.tosail.internal.ops.Windows;
import dev.tosail.ir.DType;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.MaxPool;
import dev.tosail.ops.Window;
import java.util.List;

/** The largest code in each window over NHWC. */
public record MaxPool2d(Window window) implements WindowOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireOneOf(Operands.only(in), DType.INT8, DType.INT16);
    Windows.requirePoolPadding(window);
    return Operands.common(in).withShape(Windows.slideExactly(window, in.get(0)));
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    // Float32 holds every code exactly.
    Tensor planes = in.get(0).transpose(Permutation.moving(4, 3, 1));
    Tensor pooled =
        new MaxPool(window)
            .eval(
                List.of(
                    Tensor.ofFloats(
                        TensorType.of(DType.FLOAT32, planes.shape()), planes.borrowFloats())));
    return Tensor.ofFloats(planes.type().withShape(pooled.shape()), pooled.borrowFloats())
        .transpose(Permutation.moving(4, 1, 3));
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
