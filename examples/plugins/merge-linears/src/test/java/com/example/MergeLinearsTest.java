package com.example;

import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Linear;
import dev.tosail.spi.Pass;
import dev.tosail.testkit.laws.Draft;
import dev.tosail.testkit.laws.Graphs;
import dev.tosail.testkit.laws.PassLaws;

class MergeLinearsTest implements PassLaws {
  @Override
  public Pass pass() {
    return new MergeLinears();
  }

  /** Random graphs seldom have two linear layers in a row, so this mixes such pairs in. */
  @Override
  public Graphs graphs() {
    return Graphs.floats().with(draft -> linear(draft, linear(draft, draft.operand())));
  }

  private static Node linear(Draft draft, Node x) {
    int outputs = draft.size();
    Node weights = draft.constant(TensorType.of(DType.FLOAT32, outputs, x.shape().dim(-1)));
    Node bias = draft.constant(TensorType.of(DType.FLOAT32, outputs));
    return draft.add(new Linear(), x, weights, bias);
  }
}
