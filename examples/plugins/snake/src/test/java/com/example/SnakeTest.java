package com.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.testkit.Model;
import dev.tosail.testkit.Stage;
import dev.tosail.testkit.TestPipeline;
import dev.tosail.testkit.laws.Draft;
import dev.tosail.testkit.laws.OperatorLaws;
import java.nio.file.Path;
import java.util.List;
import net.jqwik.api.Example;

class SnakeTest implements OperatorLaws {
  @Override
  public Node build(Draft draft) {
    Node x = draft.operand();
    Tensor alpha =
        Tensor.filled(TensorType.of(DType.FLOAT32, x.shape().dim(-1)), draft.between(1, 4) / 2.0);
    return draft.add(new SnakeLibrary.Snake(), x, draft.builder().constant(alpha));
  }

  /** The laws hold an operator only to itself. These numbers are PyTorch's. */
  @Example
  void computesWhatPyTorchDoes() {
    Tensor x = Tensor.ofFloats(TensorType.of(DType.FLOAT32, 2, 2), -1, 0.5f, 2, -3);
    Tensor alpha = Tensor.ofFloats(TensorType.of(DType.FLOAT32, 2, 1), 0.5f, 2);
    assertThat(new SnakeLibrary.Snake().eval(List.of(x, alpha)).floats())
        .containsExactly(new float[] {-0.540302f, 0.622417f, 2.286375f, -2.960963f}, within(1e-5f));
  }

  @Example
  void lowersTheExportedOperatorToOneTable() {
    Model codec = Model.exported(Path.of("model.pt2")).calibratedOn(Path.of("calibration.npz"));
    TestPipeline.tosaInt(codec).change(Stage.CHECK_TOSA, ops -> ops.count("TABLE", 1)).run();
  }
}
