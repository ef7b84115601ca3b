package dev.tosail.testkit;

import static dev.tosail.testkit.Fixtures.CANCEL_NEGATIONS;
import static dev.tosail.testkit.Fixtures.NEGATED;
import static dev.tosail.testkit.Fixtures.SMALL;
import static dev.tosail.testkit.Fixtures.failure;
import static dev.tosail.testkit.Fixtures.pass;
import static dev.tosail.testkit.Stage.COMPARE_WITH_FLOAT;
import static dev.tosail.testkit.Stage.RUN_AND_COMPARE;
import static dev.tosail.testkit.Stage.SERIALIZE;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Origin;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Unary;
import dev.tosail.ops.tosa.Table;
import dev.tosail.spi.Pass;
import dev.tosail.spi.Phase;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class ComparisonTest {
  private static final TensorType CODES =
      TensorType.of(DType.INT8, 3).quantized(DType.INT8, Quantization.of(0.1, 0));

  /** A model whose one layer gives a constant, and a pass that puts another in its place. */
  private static TestPipeline replacing(
      Tensor expected, Tensor actual, Permutation dimOrder, Tolerance tolerance) {
    Builder b = new Builder(Origin.named("table"));
    Graph graph =
        new Graph(
            List.of(),
            List.of(new Graph.Port("y", b.dequantize(b.constant(expected)), dimOrder)),
            List.of());
    Pass pass =
        pass(
            "replace",
            Phase.PREPARE,
            (node, at) ->
                node.constant()
                    .filter(value -> value.sameAs(expected))
                    .map(value -> at.constant(actual)));
    return TestPipeline.passes(Model.of(graph), pass).set(RUN_AND_COMPARE, tolerance);
  }

  private static TestPipeline replacing(Tensor expected, Tensor actual, Tolerance tolerance) {
    return replacing(expected, actual, Permutation.identity(1), tolerance);
  }

  private static Tensor floats(float... values) {
    return Tensor.ofFloats(TensorType.of(DType.FLOAT32, values.length), values);
  }

  @Test
  void atolAndRtolAddUp() {
    replacing(floats(0, 100), floats(0.5f, 101.5f), new Tolerance(0.5, 0.01, 0)).run();
    failure(
            replacing(floats(0, 100), floats(0.5f, 101.5f), new Tolerance(0.5, 0.009, 5)),
            RUN_AND_COMPARE)
        .contains(
            "y differs in 1 of 2 elements, most at [1]: it is 101.500 and should be 100.000, off by"
                + " 1.50 where 1.40 is allowed.");
  }

  @Test
  void qtolCountsStepsOfTheOutputScale() {
    Tensor expected = Tensor.ofLongs(CODES, 7, 100, -101);
    Tensor actual = Tensor.ofLongs(CODES, 9, 102, -103);
    replacing(expected, actual, Tolerance.EXACT.withQtol(2)).run();
    failure(replacing(expected, actual, Tolerance.EXACT.withQtol(1.99)), RUN_AND_COMPARE)
        .contains("3 of 3", "(2.00 steps)");
  }

  @Test
  void indicesMustBeEqual() {
    TensorType type = TensorType.of(DType.INT64, 1);
    failure(
            replacing(
                Tensor.ofLongs(type, 5000), Tensor.ofLongs(type, 5001), new Tolerance(1, 1, 1)),
            RUN_AND_COMPARE)
        .contains("off by 1.00");
  }

  @Test
  void nanAndInfinityMatchOnlyThemselves() {
    Tolerance loose = new Tolerance(1, 1, 0);
    replacing(
            floats(Float.NaN, Float.POSITIVE_INFINITY, 1),
            floats(Float.NaN, Float.POSITIVE_INFINITY, 1.01f),
            loose)
        .add(COMPARE_WITH_FLOAT)
        .run();
    failure(
            replacing(
                floats(Float.NaN, Float.POSITIVE_INFINITY, 1), floats(0, 0, Float.NaN), loose),
            RUN_AND_COMPARE)
        .contains("3 of 3");
    failure(
            replacing(floats(1), floats(Float.NaN), loose)
                .remove(RUN_AND_COMPARE)
                .add(COMPARE_WITH_FLOAT),
            COMPARE_WITH_FLOAT)
        .contains("NaN");
  }

  @Test
  void thePlaceOfAMismatchIsInTheUsersAxes() {
    TensorType type = TensorType.of(DType.FLOAT32, 1, 1, 2, 3);
    failure(
            replacing(
                Tensor.filled(type, 0),
                Tensor.ofFloats(type, 0, 0, 0, 0, 0, 1),
                Permutation.of(0, 2, 3, 1),
                Tolerance.EXACT),
            RUN_AND_COMPARE)
        .contains("most at [0, 2, 0, 1]");
  }

  @Test
  void aMismatchNamesTheFirstLayerToDiverge() {
    Pass wrong =
        pass(
            "wrong",
            Phase.PREPARE,
            (node, b) -> node.op() == Unary.ABS ? Optional.of(node.input(0)) : Optional.empty());
    failure(TestPipeline.passes(NEGATED, CANCEL_NEGATIONS, wrong), RUN_AND_COMPARE)
        .contains("output0 differs", "The first layer to diverge is first:");
  }

  @Test
  void aWrongTosaPassIsFoundByTheComparisonOrElseByTheSelfCheck() {
    Pass wrong =
        pass(
            "wrong",
            Phase.TUNE,
            (node, b) ->
                node.op() instanceof Table
                        && node.input(1).constant().orElseThrow().longs()[255] != 0
                    ? Optional.of(
                        node.withInputs(
                            List.of(
                                node.input(0), b.constant(Tensor.filled(node.input(1).type(), 0)))))
                    : Optional.empty());
    failure(TestPipeline.tosaInt(SMALL).with(wrong).remove(SERIALIZE), RUN_AND_COMPARE)
        .contains("steps)", "The first layer to diverge is gate");
    failure(TestPipeline.tosaInt(SMALL).with(wrong), SERIALIZE).contains("gate", "self-check");
  }

  @Test
  void theFloatModelIsComparedByErrorAndByAngle() {
    Supplier<TestPipeline> doubled =
        () ->
            replacing(floats(3, 4), floats(6, 8), Tolerance.EXACT)
                .remove(RUN_AND_COMPARE)
                .add(COMPARE_WITH_FLOAT);
    failure(doubled.get(), COMPARE_WITH_FLOAT)
        .contains(
            "a relative error of 1.00 and a cosine similarity of 1.000, where the limits are 0.15"
                + " and 0.9");
    doubled.get().change(COMPARE_WITH_FLOAT, limits -> limits.withFrobenius(1)).run();

    Supplier<TestPipeline> turned =
        () ->
            replacing(floats(5, 0), floats(3, 4), Tolerance.EXACT)
                .remove(RUN_AND_COMPARE)
                .add(COMPARE_WITH_FLOAT.with(new Similarity(1, 0.9)));
    failure(turned.get(), COMPARE_WITH_FLOAT).contains("cosine similarity of 0.6000");
    turned.get().change(COMPARE_WITH_FLOAT, limits -> limits.withCosine(0.59)).run();
  }

  @Test
  void poorCalibrationIsTracedToTheFirstLayerThatShowsIt() {
    // The dense layer is clipped too, but only the ReLU reads it.
    TensorType type = TensorType.of(DType.FLOAT32, 4, 3);
    Model model =
        SMALL
            .calibratedOn(
                List.of(List.of(Tensor.filled(type, 4)), List.of(Tensor.filled(type, -4))))
            .testedOn(Tensor.ofFloats(type, 4, -4, 4, 4, -4, 4, 4, -4, 4, 4, -4, 4));
    failure(TestPipeline.tosaInt(model), COMPARE_WITH_FLOAT)
        .contains("output0 is far from the float model's", "The first layer to diverge is act");
  }
}
