package dev.tosail.ir;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.List;

/** A value that comes from outside the graph. Its name is unique there. */
public record Input(String id, TensorType type) implements Op {
  @Override
  public TensorType infer(List<TensorType> in) {
    checkArgument(in.isEmpty(), "an input has no operands");
    return type;
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    throw new IllegalStateException("no value was given for the input " + id);
  }

  @Override
  public boolean onCodes() {
    return true;
  }
}
