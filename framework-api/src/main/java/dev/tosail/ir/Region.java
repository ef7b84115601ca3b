package dev.tosail.ir;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.List;

/**
 * A part of the program that runs on the accelerator. It has passes of its own, so rewrites of the
 * graph around it stay outside.
 */
public record Region(Graph body) implements Operator {
  @Override
  public List<TensorType> inferAll(List<TensorType> in) {
    List<TensorType> expected = Node.typesOf(body.sources());
    checkArgument(in.equals(expected), "the body takes %s", expected);
    return Node.typesOf(body.results());
  }

  @Override
  public List<Tensor> evalAll(List<Tensor> in) {
    return body.evaluate(in);
  }

  @Override
  public boolean onCodes() {
    return true;
  }
}
