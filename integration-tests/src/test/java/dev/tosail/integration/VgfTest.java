package dev.tosail.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tosail.testkit.Artifact;
import dev.tosail.testkit.Model;
import dev.tosail.testkit.Stage;
import dev.tosail.testkit.TestPipeline;
import dev.tosail.testkit.Tolerance;
import java.nio.file.Path;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Arm's model converter, and what it makes on the Vulkan emulation layer. */
@Tag("vulkan")
class VgfTest {
  private static final Model CNN =
      Model.exported(Path.of("../examples/cnn/model.pt2"))
          .calibratedOn(Path.of("../examples/cnn/calibration.npz"));

  private static Stage<Tolerance> emulate() {
    String python = System.getenv("TOSAIL_TEST_PYTHON");
    assertThat(python).as("TOSAIL_TEST_PYTHON, a Python with executorch[vgf]").isNotBlank();
    return Stage.runOnEmulationLayer(Path.of(python));
  }

  @Test
  void aQuantizedModelRunsWithItsConversionsInTheDelegate() {
    Artifact artifact = TestPipeline.vgf(CNN).add(emulate()).run();
    assertThat(artifact.graph().nodes()).noneMatch(node -> node.type().isQuantized());
  }

  @Test
  void aRepeatedOutputIsRightBothTimes() {
    Model model =
        Model.parse(
            "tosail-ir 1 input %x : float32[2, 5] %y = gelu(%x) output %y output %y output %x");
    assertThat(
            TestPipeline.vgfFloat(model)
                .add(emulate().with(Tolerance.ROUNDING))
                .run()
                .results()
                .orElseThrow())
        .hasSize(3);
  }

  @Test
  void flagsReachTheConverter() {
    Function<String, byte[]> compile =
        flags ->
            TestPipeline.vgfFloat(CNN)
                .configure("vgf", "flags", flags)
                .runThrough(Stage.SERIALIZE)
                .program()
                .orElseThrow();
    assertThat(compile.apply("--type-narrowing full_preserve_io"))
        .hasSizeLessThan(compile.apply("").length);
    assertThatThrownBy(() -> compile.apply("--no-such-flag"))
        .hasMessageContaining("Unknown argument: --no-such-flag");
  }
}
