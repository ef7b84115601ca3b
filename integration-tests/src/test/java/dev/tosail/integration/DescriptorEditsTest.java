package dev.tosail.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tosail.spi.Pass;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A user's descriptor edits the stock one, and the compile follows it. */
class DescriptorEditsTest {
  private static final String TOSA = "tosa-1.0+int";

  @TempDir static Path plugins;
  @TempDir Path folder;

  @BeforeAll
  static void buildAPassThatSaysWhatItSees() throws IOException {
    new PluginJar(
            "count",
            Pass.class,
            """
            static final Option<String> OPERATOR = Option.text("operator", "add");
            public List<Option<?>> options() { return List.of(OPERATOR); }
            public Graph run(Graph graph, PassContext context) {
              String name = context.option(OPERATOR);
              long count = graph.nodes().stream().filter(n -> n.op().mnemonic().equals(name)).count();
              context.report(new Diagnostic(Diagnostic.Severity.NOTE, Origin.UNKNOWN, count + " " + name, ""));
              return graph;
            }
            """)
        .writeTo(plugins);
  }

  /** The edits begin on line 3. */
  private Script.Outcome compile(String edits) throws IOException {
    Path file =
        Files.writeString(folder.resolve("my.yaml"), "version: 1\nextends: default\n" + edits);
    return Command.compile(
        "cnn", TOSA, folder.resolve("out"), "--plugins", plugins, "--pipeline", file, "--timings");
  }

  private byte[] program(String edits) throws IOException {
    Script.Outcome outcome = compile(edits);
    assertThat(outcome.status()).as(outcome.err()).isZero();
    return Files.readAllBytes(folder.resolve("out/model.pte"));
  }

  @Test
  void insertsOnEitherSideOfAStockPass() throws IOException {
    Script.Outcome outcome =
        compile(
            """
            insert:
              - {id: count, before: lower-to-tosa, options: {operator: tosa.depthwise_conv2d}}
              - {id: count, phase: tune, options: {operator: tosa.depthwise_conv2d}}
              - {id: count, after: fuse-affine, options: {operator: convolution}}
            """);
    assertThat(outcome.err().lines())
        .containsExactly(
            "note: 3 convolution.",
            "note: 0 tosa.depthwise_conv2d.",
            "note: 1 tosa.depthwise_conv2d.");
  }

  @Test
  void replacesAStockPass() throws IOException {
    Script.Outcome outcome =
        compile("replace: {permute-removal: {id: count, options: {operator: tosa.conv2d}}}");
    assertThat(outcome.err()).containsPattern("note: [1-9]\\d* tosa.conv2d");
    assertThat(outcome.out()).contains("lower-to-tosa").doesNotContain("permute-removal");
  }

  @Test
  void disablesAStockPassAndADroppedInOne() throws IOException {
    assertThat(program("disable: [permute-removal, transpose-propagation]"))
        .hasSizeGreaterThan(program("").length);
    assertThat(program("disable: [permute-removal]"))
        .hasSameSizeAs(program("disable: [transpose-propagation]"));
    assertThat(compile("").err()).contains("note: ");
    assertThat(compile("disable: [count]").err()).isEmpty();
  }

  @Test
  void disablesAQuantizer() throws IOException {
    assertThat(compile("disable: [arithmetic-quantizer]").err())
        .contains("no quantizer claims softmax");
  }

  @Test
  void configuresAStockPassAndADroppedInOne() throws IOException {
    byte[] stock = program("");
    assertThat(program("configure: {quantize: {weights: per-channel}}")).isEqualTo(stock);
    assertThat(program("configure: {quantize: {weights: per-tensor}}"))
        .hasSizeLessThan(stock.length);
    assertThat(compile("configure: {count: {operator: softmax}}").err())
        .contains("note: 1 softmax.");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          confgure:  | '  quantize: {symmetric: true}'    | 3 | configure
          configure: | '  quantise: {symmetric: true}'    | 4 | quantize
          configure: | '  quantize: {symetric: true}'     | 4 | symmetric
          insert:    | '  - {id: count, afer: quantize}'  | 4 | after
          insert:    | '  - {id: count, phase: tuen}'     | 4 | tune
          replace:   | '  fuse-afine: count'              | 4 | fuse-affine
          disable:   | '  - permute-removl'               | 4 | permute-removal
          """)
  void aMisspellingIsAnErrorWithItsLine(String first, String second, int line, String meant)
      throws IOException {
    Script.Outcome outcome = compile(first + "\n" + second);
    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.err())
        .startsWith("error: " + folder.resolve("my.yaml") + ":" + line + ": ")
        .contains("Perhaps you meant " + meant)
        .hasLineCount(1);
    assertThat(folder.resolve("out")).doesNotExist();
  }
}
