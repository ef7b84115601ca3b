package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.kernels.FloatLinear;
import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.function.UnaryOperator;

/** Multiplies {@code [..., I]} by weights {@code [O, I]}, and adds a bias {@code [O]}. */
public record Linear() implements Weighted {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireCount(in, 3);
    Operands.requireFloats(in);
    Shape input = in.get(0).shape();
    int outputs = in.get(1).shape().dim(0);
    checkArgument(
        in.get(1).shape().equals(Shape.of(outputs, input.dim(-1))), "the weights do not fit");
    checkArgument(in.get(2).shape().equals(Shape.of(outputs)), "the bias does not fit");
    return in.get(0).withShape(input.with(input.rank() - 1, outputs));
  }

  @Override
  public int channelAxis(int rank) {
    return rank - 1;
  }

  @Override
  public UnaryOperator<Tensor> bind(TensorType input, Tensor weights, Tensor bias) {
    TensorType result = infer(List.of(input, weights.type(), bias.type()));
    int rows = input.shape().size(0, input.shape().rank() - 1);
    FloatLinear kernel =
        FloatLinear.prepare(
            input.shape().dim(-1),
            result.shape().dim(-1),
            weights.borrowFloats(),
            bias.borrowFloats());
    return x -> Tensor.ofFloats(result, kernel.run(x.borrowFloats(), rows));
  }
}
