package dev.tosail.testkit.laws;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tosail.ir.Node;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.OperatorSupportCheck;
import dev.tosail.spi.PluginContext;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Each law fails for a check that breaks it. */
class SupportCheckLawsTest {
  private record Check(Function<Node, Optional<Diagnostic>> answer)
      implements OperatorSupportCheck {
    @Override
    public String id() {
      return "check";
    }

    @Override
    public Optional<Diagnostic> veto(Node node, PluginContext context) {
      return answer.apply(node);
    }
  }

  private static SupportCheckLaws laws(Function<Node, Optional<Diagnostic>> answer) {
    return () -> new Check(answer);
  }

  private static Optional<Diagnostic> vetoIf(boolean condition, Node node) {
    return condition
        ? Optional.of(Diagnostic.refusal(node, "it is too large", "Shrink it"))
        : Optional.empty();
  }

  @Test
  void aCheckMustVetoSomeAndNotAll() {
    assertThatThrownBy(laws(node -> vetoIf(false, node))::fires)
        .hasMessageContaining("vetoed in no graph");
    assertThatThrownBy(laws(node -> vetoIf(true, node))::letsOthersPass)
        .hasMessageContaining("let pass no graph");
  }

  @Test
  void aVetoMustNameItsNodeAndARemedy() {
    assertThatThrownBy(laws(node -> vetoIf(true, node.input(0)))::explainsItself)
        .hasMessageContaining("refusal of that node");
    assertThatThrownBy(
            laws(node -> Optional.of(Diagnostic.refusal(node, "no", "")))::explainsItself)
        .hasMessageContaining("a remedy");
  }

  @Test
  void aCrashOnAnUnexpectedRankIsCaught() {
    assertThatThrownBy(laws(node -> vetoIf(node.shape().dim(1) > 4, node))::explainsItself)
        .hasMessageContaining("has no axis 1");
  }

  @Test
  void stateIsCaught() {
    AtomicInteger asked = new AtomicInteger();
    assertThatThrownBy(
            laws(node -> vetoIf(asked.incrementAndGet() % 2 == 0, node))::givesSameAnswerTwice)
        .hasMessageContaining("and then");
  }
}
