package dev.tosail.testkit;

import static dev.tosail.testkit.Fixtures.CANCEL_NEGATIONS;
import static dev.tosail.testkit.Fixtures.SMALL;
import static dev.tosail.testkit.Fixtures.failure;
import static dev.tosail.testkit.Stage.CHECK_ATEN;
import static dev.tosail.testkit.Stage.CHECK_DELEGATES;
import static dev.tosail.testkit.Stage.CHECK_IR;
import static dev.tosail.testkit.Stage.CHECK_TOSA;
import static dev.tosail.testkit.Stage.IMPORT;
import static dev.tosail.testkit.Stage.LOWER;
import static dev.tosail.testkit.Stage.PARTITION;
import static dev.tosail.testkit.Stage.PREPARE;
import static dev.tosail.testkit.Stage.QUANTIZE;
import static dev.tosail.testkit.Stage.RUN_AND_COMPARE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class EditingTest {
  private final TestPipeline pipeline = TestPipeline.of(SMALL, IMPORT, PREPARE, RUN_AND_COMPARE);

  @Test
  void addsAtAPositionOrAfterAStageAndNumbersRepeats() {
    pipeline
        .add(1, CHECK_IR)
        .addAfter(PREPARE, CHECK_IR)
        .add(CHECK_IR)
        .add(CHECK_IR.suffixed("mine"));
    assertThat(pipeline.stages())
        .containsExactly(
            "import",
            "check-ir",
            "prepare",
            "check-ir.2",
            "run-and-compare",
            "check-ir.3",
            "check-ir.mine");
    assertThat(pipeline.positionOf(CHECK_IR.suffixed("2"))).isEqualTo(3);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pipeline.add(CHECK_IR.suffixed("mine")))
        .withMessageContaining("check-ir.mine already");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pipeline.add(8, CHECK_TOSA))
        .withMessageContaining("no position 8");
  }

  @Test
  void findsChangesAndRemoves() {
    pipeline
        .change(RUN_AND_COMPARE, tolerance -> tolerance.withQtol(3))
        .change(RUN_AND_COMPARE, tolerance -> tolerance.withAtol(0.5).withRtol(0));
    assertThat(pipeline.find(RUN_AND_COMPARE).arguments()).isEqualTo(new Tolerance(0.5, 0, 3));
    assertThat(pipeline.has(RUN_AND_COMPARE)).isTrue();
    assertThat(pipeline.remove(RUN_AND_COMPARE).has(RUN_AND_COMPARE)).isFalse();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pipeline.find(RUN_AND_COMPARE))
        .withMessage("the pipeline has no stage run-and-compare, only [import, prepare]");
  }

  @Test
  void aCoreStageIsThereOnlyOnce() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pipeline.add(PREPARE))
        .withMessageContaining("prepare already");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> PREPARE.suffixed("again"))
        .withMessageContaining("core stage");
    assertThatIllegalArgumentException().isThrownBy(() -> PREPARE.afterPass("canonicalize"));
  }

  @Test
  void aStageRunsOnceAndIsThenFixed() {
    List<String> seen = new ArrayList<>();
    Stage<?> probe = Stage.of("probe", artifact -> seen.add(artifact.toString()));
    pipeline.addAfter(IMPORT, probe).addAfter(probe, CHECK_IR).runThrough(CHECK_IR);
    List<Runnable> edits =
        List.of(
            () -> pipeline.remove(probe),
            () -> pipeline.change(CHECK_IR, ops -> ops),
            () -> pipeline.addAfter(probe, CHECK_TOSA),
            () -> pipeline.runThrough(probe));
    edits.forEach(
        edit ->
            assertThatIllegalStateException()
                .isThrownBy(edit::run)
                .withMessageContaining("has run already"));
    assertThatIllegalStateException()
        .isThrownBy(() -> pipeline.with(CANCEL_NEGATIONS))
        .withMessageContaining("has begun");

    pipeline.addAfter(CHECK_IR, CHECK_ATEN).set(RUN_AND_COMPARE, Tolerance.ROUNDING).run();
    assertThat(seen).singleElement().asString().contains("sigmoid");
    assertThatIllegalStateException()
        .isThrownBy(pipeline::run)
        .withMessage("no stage is left to run");
  }

  @Test
  void aFailureNamesItsStageAndEndsThePipeline() {
    Stage<?> broken =
        Stage.of(
            "mine",
            artifact -> {
              throw new UnsupportedOperationException();
            });
    failure(pipeline.addAfter(IMPORT, broken), broken).contains("UnsupportedOperationException");
    assertThatIllegalStateException()
        .isThrownBy(pipeline::run)
        .withMessage("the stage mine has failed");
  }

  @Test
  void aStageOutOfOrderSaysWhatItNeeds() {
    failure(TestPipeline.of(SMALL, PREPARE), PREPARE).contains("needs the stage import");
    failure(TestPipeline.of(SMALL, IMPORT, LOWER), LOWER).contains("needs the stage partition");
    failure(TestPipeline.of(SMALL, IMPORT, CHECK_DELEGATES), CHECK_DELEGATES)
        .contains("needs the stage partition");
    failure(TestPipeline.of(SMALL, IMPORT, PARTITION, QUANTIZE), QUANTIZE)
        .contains("must come before the stage partition");
  }

  @Test
  void aBadModelFailsTheImport() {
    failure(TestPipeline.tosaInt(Model.exported(Path.of("missing.pt2"))), IMPORT)
        .contains("missing.pt2", "no such file");
    failure(TestPipeline.tosaInt(Model.parse("tosail-ir 1\noutput %y")), IMPORT)
        .contains("the IR text:2");
    failure(
            TestPipeline.tosaInt(SMALL.testedOn(Tensor.filled(TensorType.of(DType.FLOAT32, 3), 0))),
            IMPORT)
        .contains("takes [float32[4, 3]]");
  }
}
