package dev.tosail.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Quantization;
import dev.tosail.ops.Convolution;
import dev.tosail.ops.PointwiseChain;
import dev.tosail.spi.Annotation;
import dev.tosail.spi.QuantizationContext;
import dev.tosail.spi.QuantizationSpec;
import dev.tosail.spi.Quantizer;
import dev.tosail.testkit.Artifact;
import dev.tosail.testkit.Model;
import dev.tosail.testkit.Stage;
import dev.tosail.testkit.TestPipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A message gives the real cause, and a remedy that is still open. */
class AdviceTest {
  private static final String TOSA = "tosa-1.0+int+int16";
  private static final String FUSED =
      """
      tosail-ir 1
      input %x : float32[64]
      %square = multiply(%x, %x) from {layer="front", operator="aten.mul.Tensor"}
      %one = constant float32[1] [1]
      %sum = add(%square, %one) from {layer="front", operator="aten.add.Tensor"}
      %log = log(%sum) from {layer="front", operator="aten.log.default"}
      %y = tanh(%log) from {layer="act", operator="aten.tanh.default"}
      %z = softmax{axis=0}(%y) from {layer="head", operator="aten.softmax.int"}
      output %z
      """;

  @TempDir Path folder;

  /** Fixes the scales of all convolutions' weights, far too coarsely. */
  public static final class CoarseWeights implements Quantizer {
    @Override
    public String id() {
      return "coarse-weights";
    }

    @Override
    public Optional<Annotation> annotate(Node node, QuantizationContext context) {
      if (!(node.op() instanceof Convolution)) {
        return Optional.empty();
      }
      QuantizationSpec weights =
          new QuantizationSpec.Fixed(
              DType.INT8,
              Quantization.perChannel(0, Collections.nCopies(node.input(1).shape().dim(0), 0.125)));
      return Optional.of(
          new Annotation(
              List.of(context.activation(), weights, new QuantizationSpec.Bias(0, 1)),
              context.activation()));
    }
  }

  private Path settings(String item) throws IOException {
    return Files.writeString(
        folder.resolve("layers.yaml"),
        "version: 1\nextends: default\nconfigure:\n  layer-settings:\n    - {" + item + "}\n");
  }

  @ParameterizedTest
  @CsvSource({
    "tosa-1.0+int+int16, int8, pass --precision a16w8",
    "tosa-1.0+int+int16, a16w8, keep a layer in float",
    "tosa-1.0+int+int16, auto, keep a layer in float",
    "tosa-1.0+int, auto, keep a layer in float"
  })
  void sixteenBitsAreAdvisedOnlyWhereTheyAreLeftToTry(
      String target, String precision, String remedy) throws IOException {
    Path plugin = Command.registering(folder, Quantizer.class, CoarseWeights.class);
    Script.Outcome outcome =
        Command.compile(
            "unet", target, folder.resolve("out"), "--precision", precision, "--plugins", plugin);
    assertThat(outcome.status()).as(outcome.err()).isZero();
    assertThat(outcome.err()).contains("far from the float model's", "samples, or " + remedy + ".");
  }

  @Test
  void aLayerThatTheUserSetToFloatIsOnTheCpuForThatReason() throws IOException {
    Path descriptor = settings("path: head, precision: float");
    assertThat(Command.compile("cnn", TOSA, folder, "--pipeline", descriptor).err().lines())
        .anyMatch(line -> line.startsWith("on the CPU: head.2"))
        .allMatch(line -> line.contains("layer-settings give it the precision float"));
    assertThat(Command.compile("cnn", TOSA + "+fp", folder, "--pipeline", descriptor).err())
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          path: blok                  | Perhaps you meant block
          type: Conv2D                | Perhaps you meant Conv2d
          operator: sofmax            | Perhaps you meant softmax
          path: head, type: Conv2d    | Choose from Flatten, Linear
          input: image                | Choose from x
          """)
  void aSettingThatMatchesNothingGetsNearMatches(String selector, String remedy)
      throws IOException {
    assertThat(
            Command.compile(
                    "cnn", TOSA, folder, "--pipeline", settings(selector + ", symmetric: true"))
                .err())
        .contains("matches nothing", remedy);
  }

  private DType operandOfChain(String item) throws IOException {
    return TestPipeline.tosaInt(Model.parse(FUSED))
        .target(TOSA)
        .descriptor(settings(item))
        .runThrough(Stage.QUANTIZE)
        .graph()
        .nodes()
        .stream()
        .filter(node -> node.op() instanceof PointwiseChain)
        .findFirst()
        .orElseThrow()
        .input(0)
        .type()
        .dtype();
  }

  @ParameterizedTest
  @CsvSource({
    "operator: log, a16w8, INT16",
    "path: front, a16w8, INT16",
    "operator: softmax, float, INT8"
  })
  void aSettingReachesALayerThatWasFused(String selector, String precision, DType operand)
      throws IOException {
    assertThat(operandOfChain(selector + ", precision: " + precision)).isEqualTo(operand);
  }

  @Test
  void butARangeDoesNotSinceTheResultIsAnother() {
    assertThatThrownBy(() -> operandOfChain("operator: log, high: 4"))
        .hasMessageContainingAll("matches nothing", "Choose from softmax, tanh");
  }

  @Test
  void aChoiceOfWideIntegersIsNotBlamedOnAMissingPass() {
    Model choice =
        Model.parse(
            """
            tosail-ir 1
            input %keep : bool[4]
            %large = constant int64[1] [1099511627776]
            %zero = constant int64[1] [0]
            %y = select(%keep, %large, %zero) from {layer="pick", operator="aten.where.self"}
            output %y
            """);
    Artifact compiled =
        TestPipeline.notSupported(choice, "aten.where", "int64", 0).target("ethos-u55-128").run();
    assertThat(compiled.diagnostics())
        .singleElement()
        .asString()
        .doesNotContain("ethos-u-legalize");
  }
}
