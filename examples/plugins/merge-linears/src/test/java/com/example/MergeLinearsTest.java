package com.example;

import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Linear;
import dev.tosail.spi.Pass;
import dev.tosail.testkit.Model;
import dev.tosail.testkit.Stage;
import dev.tosail.testkit.TestPipeline;
import dev.tosail.testkit.laws.Draft;
import dev.tosail.testkit.laws.Graphs;
import dev.tosail.testkit.laws.PassLaws;
import net.jqwik.api.Example;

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

  @Example
  void leavesABottleneckAlone() {
    Model model =
        Model.parse(
            """
            tosail-ir 1
            input %x : float32[1, 8]
            %w1 = constant float32[2, 8] [0.5]
            %b1 = constant float32[2] [1]
            %narrow = linear(%x, %w1, %b1)
            %w2 = constant float32[8, 2] [0.25]
            %b2 = constant float32[8] [0]
            %y = linear(%narrow, %w2, %b2)
            output %y
            """);
    TestPipeline.passes(model, pass())
        .change(Stage.CHECK_AFTER, ops -> ops.count("linear", 2))
        .run();
  }

  private static Node linear(Draft draft, Node x) {
    int outputs = draft.size();
    Node weights = draft.constant(TensorType.of(DType.FLOAT32, outputs, x.shape().dim(-1)));
    Node bias = draft.constant(TensorType.of(DType.FLOAT32, outputs));
    return draft.add(new Linear(), x, weights, bias);
  }
}
