package dev.tosail.ops.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Matrices;
import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;

/**
 * Multiplies codes {@code [B, M, K]} by codes {@code [B, K, N]}, less their zero points. Int8 sums
 * in int32, int16 in int48.
 */
public record IntegerMatMul(int leftZeroPoint, int rightZeroPoint) implements CodeOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    Shape shape = Matrices.productShape(in);
    checkArgument(shape.rank() == 3, "expected three axes");
    Operands.requireOneOf(in.get(0), DType.INT8, DType.INT16);
    DType codes = in.get(0).dtype();
    Rescale.requireZeroPoint(codes, leftZeroPoint);
    Rescale.requireZeroPoint(codes, rightZeroPoint);
    return TensorType.of(codes == DType.INT8 ? DType.INT32 : DType.INT48, shape);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    List<TensorType> types = Operands.typesOf(in);
    return Operands.exact(
        infer(types),
        Matrices.kernel(types)
            .of(in.get(0).borrowInts(), leftZeroPoint, in.get(1).borrowInts(), rightZeroPoint));
  }

  @Override
  public String tosaName() {
    return "MATMUL";
  }
}
