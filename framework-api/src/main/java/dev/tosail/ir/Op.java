package dev.tosail.ir;

import java.util.List;

/** An operator with one result. */
public interface Op extends Operator {
  /**
   * The type of the result. This doubles as the verifier.
   *
   * @throws IllegalArgumentException if the operands do not fit
   */
  TensorType infer(List<TensorType> in);

  /** Computes the result. */
  Tensor eval(List<Tensor> in);

  @Override
  default List<TensorType> inferAll(List<TensorType> in) {
    return List.of(infer(in));
  }

  @Override
  default List<Tensor> evalAll(List<Tensor> in) {
    return List.of(eval(in));
  }
}
