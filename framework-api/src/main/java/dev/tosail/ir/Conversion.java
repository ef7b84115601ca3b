package dev.tosail.ir;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.List;
import java.util.Optional;

/**
 * A change of representation. The value stays, and the types of the node and its operand say the
 * rest.
 */
public enum Conversion implements Op {
  /** Rounds floats, or codes of another scale, to the node's quantized type. */
  QUANTIZE,
  /** Turns codes into floats. */
  DEQUANTIZE;

  @Override
  public TensorType infer(List<TensorType> in) {
    checkArgument(
        in.size() == 1 && in.get(0).dtype().isFloat(), "expected one operand of real values");
    return in.get(0);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return in.get(0);
  }

  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    return Reordered.all(this, in, order);
  }
}
