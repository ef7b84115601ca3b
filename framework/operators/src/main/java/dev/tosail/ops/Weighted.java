package dev.tosail.ops;

import dev.tosail.ir.Op;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * An operator whose operands are an input, weights with the output channels first, and a bias for
 * each of those.
 */
public interface Weighted extends Op {
  /** The axis of the channels in an input or result of the given rank. */
  int channelAxis(int rank);

  /** The operator as a function of its input alone, with the weights packed. */
  UnaryOperator<Tensor> bind(TensorType input, Tensor weights, Tensor bias);

  @Override
  default Tensor eval(List<Tensor> in) {
    return bind(in.get(0).type(), in.get(1), in.get(2)).apply(in.get(0));
  }

  @Override
  default Evaluator prepare(List<TensorType> in, List<Optional<Tensor>> constants) {
    if (constants.get(1).isEmpty() || constants.get(2).isEmpty()) {
      return this::evalAll;
    }
    UnaryOperator<Tensor> bound = bind(in.get(0), constants.get(1).get(), constants.get(2).get());
    return operands -> List.of(bound.apply(operands.get(0)));
  }
}
