package dev.tosail.ir;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.List;

/**
 * One result of a node that has several. No other operator may read such a node; this one gets all
 * its results as operands.
 */
public record Result(int index) implements Op {
  @Override
  public TensorType infer(List<TensorType> in) {
    checkArgument(index >= 0 && index < in.size(), "there is no result %s", index);
    return in.get(index);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return in.get(index);
  }

  @Override
  public boolean onCodes() {
    return true;
  }
}
