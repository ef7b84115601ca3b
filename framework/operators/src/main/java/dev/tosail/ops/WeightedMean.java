package dev.tosail.ops;

import dev.tosail.internal.kernels.FloatRows;
import dev.tosail.internal.kernels.MatrixProducts;
import dev.tosail.internal.ops.Matrices;
import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;

/**
 * Mixes the rows of {@code [..., K, N]}, the second operand, by the {@link Exponentials} {@code
 * [..., M, K]}, and divides by their sum. That is a softmax and a product, with no rounding of
 * small probabilities in between. Weights that are all masked give 0.
 */
public record WeightedMean() implements Expandable {
  @Override
  public TensorType infer(List<TensorType> in) {
    return new MatMul(1).infer(in);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    List<TensorType> types = Operands.typesOf(in);
    MatrixProducts products = Matrices.kernel(types);
    float[] weights = in.get(0).borrowFloats();
    float[] means = products.of(weights, in.get(1).borrowFloats());
    int count = products.batches() * products.rows();
    new FloatRows(count, products.columns())
        .divide(means, new FloatRows(count, products.depth()).sums(weights));
    return Tensor.ofFloats(infer(types), means);
  }

  @Override
  public Node expand(List<Node> in, Builder b) {
    Node weights = in.get(0);
    return b.add(
        Binary.DIVIDE,
        b.add(new MatMul(1), in),
        Softmax.total(weights, weights.shape().rank() - 1, b));
  }
}
