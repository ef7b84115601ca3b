package dev.tosail.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Contract;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.OperatorSupportCheck;
import dev.tosail.spi.Pass;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.Phase;
import dev.tosail.spi.PluginContext;
import dev.tosail.spi.Rule;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.assertj.core.api.AbstractStringAssert;

/** Models and plugins for the tests of the pipelines. */
final class Fixtures {
  /** Two named layers, the first with a ReLU that clips half of its values. */
  static final Model SMALL =
      Model.parse(
          """
          tosail-ir 1
          input %x : float32[4, 3]
          %w = constant float32[2, 3] [0.5, -1, 0.25, 0.1, 0.2, -0.05]
          %b = constant float32[2] [0.1, -0.2]
          %sum = linear(%x, %w, %b) from {layer="dense", operator="aten.linear.default", name="linear"}
          %relu = clamp{low=0, high=Infinity}(%sum) from {layer="act", operator="aten.relu.default", name="relu"}
          %y = sigmoid(%relu) from {layer="gate", operator="aten.sigmoid.default", name="sigmoid"}
          output %y
          """);

  /** Two negations that cancel, between other layers. */
  static final Model NEGATED =
      Model.parse(
          """
          tosail-ir 1
          input %x : float32[2, 3]
          %a = abs(%x) from {layer="first"}
          %n = negate(%a) from {layer="second"}
          %m = negate(%n) from {layer="third"}
          %y = exp(%m) from {layer="last"}
          output %y
          """);

  static final Pass CANCEL_NEGATIONS =
      pass(
          "cancel-negations",
          Phase.PREPARE,
          (node, b) ->
              node.op() == Unary.NEGATE && node.input(0).op() == Unary.NEGATE
                  ? Optional.of(node.input(0).input(0))
                  : Optional.empty());

  private Fixtures() {}

  static Model example(String name) {
    Path folder = Path.of("../../examples", name);
    return Model.exported(folder.resolve("model.pt2"))
        .calibratedOn(folder.resolve("calibration.npz"));
  }

  static Pass pass(String id, Phase phase, Rule rule) {
    return new OneRule(id, Contract.in(phase), rule);
  }

  record OneRule(String id, Contract contract, Rule rule) implements Pass {
    @Override
    public Graph run(Graph graph, PassContext context) {
      return context.rewrite(graph, List.of(rule));
    }
  }

  /** Keeps an operator off the accelerator. */
  record Veto(Operator op) implements OperatorSupportCheck {
    @Override
    public String id() {
      return "veto";
    }

    @Override
    public Optional<Diagnostic> veto(Node node, PluginContext context) {
      return node.op().equals(op)
          ? Optional.of(Diagnostic.refusal(node, "the test forbids it", ""))
          : Optional.empty();
    }
  }

  /** The message of the failure that a pipeline must have in a stage. */
  static AbstractStringAssert<?> failure(TestPipeline pipeline, Stage<?> stage) {
    StageFailure failure = catchThrowableOfType(StageFailure.class, pipeline::run);
    assertThat(failure)
        .as("the failure of %s", stage)
        .isNotNull()
        .hasMessageStartingWith("Stage " + stage + " failed: ");
    assertThat(failure.stage()).isEqualTo(stage.name());
    return assertThat(failure.getMessage());
  }
}
