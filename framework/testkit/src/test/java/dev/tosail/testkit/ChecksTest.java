package dev.tosail.testkit;

import static dev.tosail.ir.DType.INT32;
import static dev.tosail.ir.DType.INT8;
import static dev.tosail.testkit.Fixtures.SMALL;
import static dev.tosail.testkit.Fixtures.failure;
import static dev.tosail.testkit.Stage.CHECK_ANNOTATIONS;
import static dev.tosail.testkit.Stage.CHECK_ATEN;
import static dev.tosail.testkit.Stage.CHECK_CONVERSIONS;
import static dev.tosail.testkit.Stage.CHECK_IR;
import static dev.tosail.testkit.Stage.CHECK_TOSA;
import static dev.tosail.testkit.Stage.IMPORT;
import static dev.tosail.testkit.Stage.LOWER;
import static dev.tosail.testkit.Stage.PARTITION;
import static dev.tosail.testkit.Stage.PREPARE;
import static dev.tosail.testkit.Stage.QUANTIZE;
import static dev.tosail.testkit.Stage.SERIALIZE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tosail.compiler.CompileOptions;
import dev.tosail.ir.Conversion;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Clamp;
import dev.tosail.testkit.Fixtures.Veto;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class ChecksTest {
  private static final Held CODES = Held.as(INT8);

  private static TestPipeline lowered() {
    return TestPipeline.of(SMALL, IMPORT, PREPARE, QUANTIZE, PARTITION, LOWER);
  }

  @Test
  void operatorsThatAreNotAsExpectedAreListedWithWhatIsThere() {
    failure(
            TestPipeline.of(
                SMALL,
                IMPORT,
                CHECK_ATEN.changed(
                    ops ->
                        ops.present("aten.lin", "aten.linear")
                            .absent("aten.relu.default")
                            .count("aten.sigmoid", 2))),
            CHECK_ATEN)
        .endsWith(
            "expected at least 1 aten.lin but found 0; expected 0 aten.relu.default but found 1;"
                + " expected 2 aten.sigmoid but found 1. The operators are: 1 aten.linear.default,"
                + " 1 aten.relu.default, 1 aten.sigmoid.default.");
    failure(lowered().add(CHECK_TOSA.changed(ops -> ops.absent("TABLE"))), CHECK_TOSA)
        .contains("expected 0 TABLE but found 1");
  }

  @Test
  void aNameFromAnotherVocabularyDoesNotPassAsAbsent() {
    failure(lowered().add(CHECK_TOSA.changed(ops -> ops.absent("table"))), CHECK_TOSA)
        .contains("table is not the name of a TOSA operator");
    failure(
            TestPipeline.of(SMALL, IMPORT, CHECK_ATEN.changed(ops -> ops.absent("relu"))),
            CHECK_ATEN)
        .contains("relu is not the name");
    failure(
            TestPipeline.of(SMALL, IMPORT, CHECK_IR.changed(ops -> ops.absent("aten.relu"))),
            CHECK_IR)
        .contains("aten.relu is not the name");
  }

  @Test
  void aCheckLooksAtTheModelAfterAPass() {
    Artifact artifact =
        lowered()
            .with(new Veto(Clamp.RELU))
            .add(CHECK_IR.afterPass("quantize").changed(ops -> ops.count("quantize", 4)))
            .add(CHECK_IR.afterPass("fold-quantization").changed(ops -> ops.count("quantize", 1)))
            .add(
                CHECK_TOSA
                    .afterPass("lower-to-tosa")
                    .changed(ops -> ops.count("TABLE", 1).count("CONV2D", 1)))
            .run();
    assertThat(artifact.afterPass("lower-to-tosa").regions()).hasSize(2);
    failure(lowered().add(CHECK_IR.afterPass("quantise")), CHECK_IR)
        .contains("no pass quantise has run", "Perhaps you meant quantize");
  }

  @Test
  void conversionsArePresentThenAtTheBordersOrGone() {
    failure(TestPipeline.of(SMALL, IMPORT, CHECK_CONVERSIONS), CHECK_CONVERSIONS)
        .contains("expected a quantize node");
    Stage<Conversions> atBorders = CHECK_CONVERSIONS.with(Conversions.ONLY_AT_BORDERS);
    failure(lowered().add(atBorders.afterPass("quantize")), CHECK_CONVERSIONS)
        .contains("between layers");
    failure(
            lowered()
                .add(CHECK_CONVERSIONS.suffixed("present"))
                .add(atBorders.suffixed("borders"))
                .add(CHECK_CONVERSIONS.with(Conversions.GONE)),
            CHECK_CONVERSIONS)
        .contains("found 2");
    Artifact integer =
        TestPipeline.tosaInt(SMALL)
            .io(CompileOptions.Io.QUANTIZED)
            .add(CHECK_CONVERSIONS.with(Conversions.GONE))
            .run();
    assertThat(integer.results().orElseThrow().get(0).type().dtype()).isEqualTo(INT8);
  }

  @Test
  void annotationsOfOperatorsInputsAndOutputs() {
    TensorType output =
        TestPipeline.annotations(
                SMALL,
                expected ->
                    expected
                        .input(0, CODES.perTensor())
                        .operand("linear", 1, CODES.symmetric().perChannel())
                        .operand("linear", 2, Held.as(INT32))
                        .result("clamp", CODES.zeroPoint(-128))
                        .result("dequantize", Held.UNQUANTIZED))
            .run()
            .graph()
            .results()
            .get(0)
            .input(0)
            .type();
    TestPipeline.annotations(SMALL, expected -> expected.output(0, CODES.scale(output.scale())))
        .run();

    failure(
            TestPipeline.annotations(
                SMALL,
                expected ->
                    expected
                        .input(0, Held.UNQUANTIZED)
                        .output(0, CODES.scale(2 * output.scale()))
                        .operand("linear", 1, CODES.perTensor())
                        .result("clamp", CODES.symmetric())
                        .result("linear", Held.as(INT32))
                        .result("tanh", CODES)
                        .input(1, CODES)),
            CHECK_ANNOTATIONS)
        .contains(
            "input 0 should be unquantized",
            "output 0 should be quantized to int8, scale",
            "operand 1 of linear should be quantized to int8, per tensor, but at dense",
            "result of clamp should be",
            "result of linear should be quantized to int32",
            "there is no result of tanh",
            "there is no input 1");
  }

  @Test
  void quantizesPerTensorWithSymmetricIo() {
    UnaryOperator<Annotations> expected =
        all ->
            all.operand("linear", 1, CODES.perTensor())
                .input(0, CODES.symmetric())
                .output(0, CODES.symmetric())
                .result("clamp", CODES.zeroPoint(-128));
    TestPipeline.tosaInt(SMALL)
        .change(QUANTIZE, options -> options.perChannel().perTensor().symmetricIo())
        .change(CHECK_ANNOTATIONS, expected)
        .run();
    failure(TestPipeline.annotations(SMALL, expected), CHECK_ANNOTATIONS)
        .contains("operand 1", "input 0", "output 0")
        .doesNotContain("result of clamp");
  }

  @Test
  void noScaleIsBelowTheSmallest() {
    Graph graph =
        TestPipeline.annotations(
                SMALL,
                all -> all.input(0, CODES.scale(0.125)).operand("linear", 1, CODES.scale(0.125)))
            .change(QUANTIZE, options -> options.perTensor().smallestScale(0.125))
            .run()
            .graph();
    assertThat(graph.results().get(0).input(0).type().scale()).isEqualTo(0.125);
  }

  @Test
  void unfoldedWeightsKeepTheirQuantizeNodeAndGiveTheSameProgram() {
    Artifact folded = TestPipeline.tosaInt(SMALL).runThrough(SERIALIZE);
    Artifact unfolded =
        TestPipeline.tosaInt(SMALL)
            .change(QUANTIZE, QuantizeOptions::unfoldedWeights)
            .runThrough(SERIALIZE);
    Predicate<Node> roundsConstant =
        node -> node.op() == Conversion.QUANTIZE && node.input(0).constant().isPresent();
    assertThat(folded.afterPass("quantize").graph().nodes()).noneMatch(roundsConstant);
    assertThat(unfolded.afterPass("quantize").graph().nodes())
        .filteredOn(roundsConstant)
        .hasSize(1);
    assertThat(unfolded.program().orElseThrow()).isEqualTo(folded.program().orElseThrow());
  }
}
