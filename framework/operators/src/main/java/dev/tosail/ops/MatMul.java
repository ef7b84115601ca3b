package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.kernels.FloatArrays;
import dev.tosail.internal.ops.Matrices;
import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Op;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;

/**
 * Multiplies matrices {@code [..., M, K]} by matrices {@code [..., K, N]}, and the products by a
 * positive factor. The leading axes are equal.
 */
public record MatMul(double factor) implements Op {
  /** Checks that the factor can become part of a scale. */
  public MatMul {
    checkArgument(factor > 0 && Double.isFinite(factor), "the factor must be positive and finite");
  }

  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireFloats(in);
    return in.get(0).withShape(Matrices.productShape(in));
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    List<TensorType> types = Operands.typesOf(in);
    float[] products =
        Matrices.kernel(types).of(in.get(0).borrowFloats(), in.get(1).borrowFloats());
    if (factor != 1) {
      FloatArrays.scaleInPlace(products, (float) factor);
    }
    return Tensor.ofFloats(infer(types), products);
  }
}
