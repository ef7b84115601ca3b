package dev.tosail.ops.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Matrices;
import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;

/** Multiplies floats {@code [B, M, K]} by floats {@code [B, K, N]}. The sums are float32. */
public record FloatMatMul() implements CodeOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    Shape shape = Matrices.productShape(in);
    checkArgument(shape.rank() == 3, "expected three axes");
    Operands.requireOneOf(in.get(0), DType.FLOAT16, DType.FLOAT32);
    return TensorType.of(DType.FLOAT32, shape);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    List<TensorType> types = Operands.typesOf(in);
    return Tensor.ofFloats(
        infer(types),
        Matrices.kernel(types).of(in.get(0).borrowFloats(), in.get(1).borrowFloats()));
  }

  @Override
  public String tosaName() {
    return "MATMUL";
  }
}
