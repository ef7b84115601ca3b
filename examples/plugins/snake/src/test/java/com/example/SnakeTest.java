package com.example;

import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.testkit.laws.Draft;
import dev.tosail.testkit.laws.OperatorLaws;

class SnakeTest implements OperatorLaws {
  @Override
  public Node build(Draft draft) {
    Node x = draft.operand();
    Tensor alpha =
        Tensor.filled(TensorType.of(DType.FLOAT32, x.shape().dim(-1)), draft.between(1, 4) / 2.0);
    return draft.add(new SnakeLibrary.Snake(), x, draft.builder().constant(alpha));
  }
}
