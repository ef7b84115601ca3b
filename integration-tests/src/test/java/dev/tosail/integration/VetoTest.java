package dev.tosail.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ops.tosa.DepthwiseConv2d;
import dev.tosail.ops.tosa.Identity;
import dev.tosail.spi.Contract;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.OperatorSupportCheck;
import dev.tosail.spi.Pass;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.Phase;
import dev.tosail.spi.PluginContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No pass may bring into a region what a check refuses. */
public class VetoTest {
  @TempDir Path folder;

  /**
   * Copies the result of a depthwise convolution, unless that is all but alone, as in a dry run.
   */
  public static final class Copying implements Pass {
    @Override
    public String id() {
      return "copying";
    }

    @Override
    public Contract contract() {
      return Contract.in(Phase.TUNE);
    }

    @Override
    public Graph run(Graph graph, PassContext context) {
      return context.rebuild(
          graph,
          (original, node, b) ->
              node.op() instanceof DepthwiseConv2d && graph.nodes().size() > 12
                  ? b.add(new Identity(), node)
                  : node);
    }
  }

  /** Refuses such a copy. */
  public static final class NoCopies implements OperatorSupportCheck {
    @Override
    public String id() {
      return "no-copies";
    }

    @Override
    public Optional<Diagnostic> veto(Node node, PluginContext context) {
      return node.op() instanceof Identity
          ? Optional.of(Diagnostic.refusal(node, "this board cannot copy", "Use another"))
          : Optional.empty();
    }
  }

  private Script.Outcome compile(String descriptor) throws IOException {
    return Command.compile(
        "cnn",
        "tosa-1.0+int",
        folder.resolve("out"),
        "--pipeline",
        Files.writeString(
            folder.resolve("my.yaml"), "{version: 1, extends: default, " + descriptor + "}"),
        "--plugins",
        Command.registering(folder, Pass.class, Copying.class),
        "--plugins",
        Command.registering(folder, OperatorSupportCheck.class, NoCopies.class));
  }

  private String tosa() {
    return Command.run("inspect", folder.resolve("out/model.0.tosa")).out();
  }

  @Test
  void withoutTheCheckThePassHasItsWay() throws IOException {
    assertThat(compile("disable: [no-copies]").err()).isEmpty();
    assertThat(tosa()).contains("IDENTITY");
  }

  @ParameterizedTest
  @ValueSource(strings = {"tune", "layout"})
  void aPhaseThatOnlySavesTimeGivesWay(String phase) throws IOException {
    Script.Outcome outcome = compile("phases: {" + phase + ": [copying]}");

    assertThat(outcome.err()).contains("without the phase " + phase, "this board cannot copy");
    assertThat(outcome.out()).containsPattern("delegates +1\\R +CPU operators +0");
    assertThat(tosa()).doesNotContain("IDENTITY");
  }

  @Test
  void otherwiseTheLayerLeavesTheAccelerator() throws IOException {
    Script.Outcome outcome = compile("phases: {legalize: [tosa-legalize, copying]}");

    assertThat(outcome.err()).containsPattern("on the CPU: .*this board cannot copy");
    assertThat(tosa()).doesNotContain("IDENTITY");
  }
}
