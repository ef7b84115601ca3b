package dev.tosail.internal.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.kernels.MatrixProducts;
import dev.tosail.ir.Shape;
import dev.tosail.ir.TensorType;
import java.util.List;

/** What the products of matrices share. */
public final class Matrices {
  private Matrices() {}

  public static Shape productShape(List<TensorType> in) {
    Operands.requireCount(in, 2);
    checkArgument(in.get(0).dtype() == in.get(1).dtype(), "the element kinds differ");
    Shape left = in.get(0).shape();
    Shape right = in.get(1).shape();
    int rank = left.rank();
    checkArgument(rank >= 2 && right.rank() == rank, "expected matrices of one rank");
    checkArgument(
        right.equals(left.replace(rank - 2, rank, left.dim(-1), right.dim(-1))),
        "the matrices do not fit");
    return left.with(rank - 1, right.dim(-1));
  }

  public static MatrixProducts kernel(List<TensorType> in) {
    Shape left = in.get(0).shape();
    return new MatrixProducts(
        left.size(0, left.rank() - 2), left.dim(-2), left.dim(-1), in.get(1).shape().dim(-1));
  }
}
