package dev.tosail.ir;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.List;

/** A value that is known when compiling. */
public record Constant(Tensor value) implements Op {
  @Override
  public TensorType infer(List<TensorType> in) {
    checkArgument(in.isEmpty(), "a constant has no operands");
    return value.type();
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return value;
  }

  @Override
  public boolean onCodes() {
    return true;
  }
}
