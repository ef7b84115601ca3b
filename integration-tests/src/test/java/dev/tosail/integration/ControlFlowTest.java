package dev.tosail.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tosail.internal.tosa.TosaReader;
import dev.tosail.ir.DType;
import dev.tosail.ir.KernelCall;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.Pass;
import dev.tosail.testkit.Artifact;
import dev.tosail.testkit.Model;
import dev.tosail.testkit.Stage;
import dev.tosail.testkit.TestPipeline;
import java.util.List;
import java.util.stream.IntStream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Branches and loops, from the float graph to Arm's reference model. */
class ControlFlowTest {
  private static final String LOOP =
      """
      tosail-ir 1
      input %x : float32[8]
      input %n : int32[]
      %all = loop{condition={
        input %i : int32[]
        input %y : float32[8]
        %zero = constant int32[] [0]
        %more = greater(%i, %zero)
        output %more
      }, body={
        input %i : int32[]
        input %y : float32[8]
        %one = constant int32[] [1]
        %left = subtract(%i, %one)
        %early = greater(%i, %one)
        %z = branch{then={
          input %y : float32[8]
          %z = add(%y, %y)
          output %z
        }, otherwise={
          input %y : float32[8]
          %z = clamp{low=0, high=3}(%y)
          output %z
        }}(%early, %y)
        output %left
        output %z
      }}(%n, %x)
      %last = result{index=1}(%all)
      %out = tanh(%last)
      output %out
      """;

  /** Halves a value until it is below a bound. */
  private static final String HALVING =
      """
      tosail-ir 1
      input %%x : float32[1]
      %%out = loop{condition={
        input %%y : float32[1]
        %%bound = constant float32[1] [%s]
        %%more = greater(%%y, %%bound)
        output %%more
      }, body={
        input %%y : float32[1]
        %%half = constant float32[1] [0.5]
        %%z = multiply(%%y, %%half)
        output %%z
      }}(%%x)
      output %%out
      """;

  /** The loop, calibrated with some counts of turns and tested with the first. */
  private static Model loop(int... turns) {
    Tensor x =
        Tensor.ofFloats(TensorType.of(DType.FLOAT32, 8), -1, -.5f, .1f, .2f, .3f, .5f, .7f, 1);
    return Model.parse(LOOP)
        .calibratedOn(
            IntStream.of(turns)
                .mapToObj(n -> List.of(x, Tensor.filled(TensorType.of(DType.INT32), n)))
                .toList());
  }

  private static Model halving(double bound) {
    return Model.parse(HALVING.formatted(bound))
        .testedOn(Tensor.filled(TensorType.of(DType.FLOAT32, 1), 8));
  }

  @Test
  void theU85TakesThemInOneDelegate() {
    Artifact compiled = TestPipeline.ethosU85(loop(3, 0)).run();
    assertThat(TosaReader.describe("it", compiled.tosa().get(0))).contains("WHILE_LOOP", "COND_IF");
    assertThat(compiled.diagnostics()).isEmpty();
  }

  @Test
  void floatsNeedNoCalibration() {
    assertThat(TestPipeline.tosaFp(halving(1.5)).tosaExtensions("cf").run().regions()).hasSize(1);
  }

  @Test
  void withoutControlFlowTheProgramJumpsBetweenDelegates() {
    Artifact compiled = onCpu(loop(3, 0)).run();
    assertThat(compiled.regions()).hasSize(5);
    assertThat(compiled.graph().allNodes())
        .filteredOn(node -> node.op() instanceof KernelCall)
        .as("only the program's borders are converted")
        .hasSize(2);
    assertThat(compiled.diagnostics())
        .extracting(Diagnostic::reason)
        .containsOnly("tosa-1.0+int has no control flow");
  }

  @Test
  void aBodyThatNoSampleRunsStaysInFloat() {
    Tensor x = Tensor.filled(TensorType.of(DType.FLOAT32, 8), 0.1);
    Artifact compiled =
        onCpu(loop(1).testedOn(x, Tensor.filled(TensorType.of(DType.INT32), 3))).run();
    assertThat(compiled.diagnostics())
        .anyMatch(warning -> warning.reason().startsWith("no calibration sample runs"));
    assertThat(compiled.results().orElseThrow().get(0).floats()[0])
        .isCloseTo((float) Math.tanh(0.4), Offset.offset(0.01f));
  }

  @Test
  void aConditionOnRoundedValuesIsWarnedOf() {
    assertThat(onCpu(halving(1.5)).run().diagnostics())
        .anyMatch(warning -> warning.reason().startsWith("its condition reads rounded values"));
  }

  @Test
  void aLoopThatNeverEndsFailsTheCompile() {
    assertThatThrownBy(onCpu(halving(-1))::run).hasMessageContaining("it has not ended after");
  }

  @ParameterizedTest
  @ValueSource(strings = {"tosa-1.0+int", "tosa-1.0+int+cf"})
  void theSelfCheckLooksIntoBodies(String target) {
    for (Pass faulty : List.of(new SafetyNetTest.DropRelus(), new SafetyNetTest.DropClamps())) {
      assertThatThrownBy(onCpu(loop(3)).target(target).with(faulty)::run)
          .hasMessageContainingAll("fails the self-check", faulty.id());
    }
  }

  private static TestPipeline onCpu(Model model) {
    return TestPipeline.tosaInt(model).remove(Stage.CHECK_REFUSALS).remove(Stage.CHECK_DELEGATES);
  }
}
