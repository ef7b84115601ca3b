package dev.tosail.testkit;

import static dev.tosail.testkit.Fixtures.NEGATED;
import static dev.tosail.testkit.Fixtures.SMALL;
import static dev.tosail.testkit.Stage.IMPORT;
import static dev.tosail.testkit.Stage.PARTITION;
import static dev.tosail.testkit.Stage.PREPARE;
import static dev.tosail.testkit.Stage.QUANTIZE;
import static dev.tosail.testkit.Stage.SERIALIZE;
import static dev.tosail.testkit.Stage.distribution;
import static dev.tosail.testkit.Stage.distributionWithTypes;
import static dev.tosail.testkit.Stage.draw;
import static dev.tosail.testkit.Stage.dump;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import dev.tosail.compiler.CompileOptions;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Origin;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Softmax;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Document;

class FilesTest {
  @TempDir Path folder;

  @Test
  void aDumpParsesBackAndHasTheProgramOnceThereIsOne() throws IOException {
    TestPipeline pipeline = TestPipeline.tosaInt(SMALL).addAfter(QUANTIZE, dump(folder));
    Artifact quantized = pipeline.runThrough(dump(folder));
    assertThat(folder.toFile().list()).containsExactlyInAnyOrder(".tosail-manifest", "quantize.ir");
    assertThat(
            TestPipeline.of(Model.parse(Files.readString(folder.resolve("quantize.ir"))), IMPORT)
                .run()
                .text())
        .isEqualTo(quantized.text());

    Artifact serialized = pipeline.runThrough(SERIALIZE);
    serialized.dump(folder);
    assertThat(folder.resolve("serialize.pte"))
        .hasBinaryContent(serialized.program().orElseThrow());
    assertThat(folder.resolve("serialize.0.tosa")).hasBinaryContent(serialized.tosa().get(0));
  }

  @Test
  void replacesItsOwnFilesAndNoOthers() throws IOException {
    Path picture = folder.resolve("graph.svg");
    Path saved = folder.resolve("saved");
    Runnable pipeline =
        () ->
            TestPipeline.of(SMALL, IMPORT, PREPARE, QUANTIZE, dump(folder), draw(picture))
                .configure("quantize", "save-calibration", saved)
                .keepFilesIn(folder)
                .run();
    pipeline.run();
    for (Path file :
        List.of(picture, saved, folder.resolve("quantize.ir"), folder.resolve("1-import.ir"))) {
      pipeline.run();
      Files.writeString(file, "mine");
      assertThatThrownBy(pipeline::run).hasMessageContaining(file + ": it ");
      assertThat(file).hasContent("mine");
      Files.delete(file);
    }
  }

  @Test
  void printsTheDistributionWithTypesIfAsked() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    PrintStream out = new PrintStream(bytes, true, StandardCharsets.UTF_8);
    TestPipeline.of(NEGATED, IMPORT, distribution(out)).run();
    TestPipeline.of(SMALL, IMPORT, PREPARE, QUANTIZE, PARTITION, distributionWithTypes(out)).run();
    assertThat(bytes.toString(StandardCharsets.UTF_8))
        .isEqualTo(
            """
            After import:
                 2  negate
                 1  abs
                 1  exp
            After partition, on the CPU:
                 1  dequantize(int8) -> float32
                 1  quantize(float32) -> int8
            In delegate 0:
                 1  clamp(int8) -> int8
                 1  linear(int8, int8, int32) -> int8
                 1  sigmoid(int8) -> int8
            """);
  }

  @Test
  void aDrawingHasAnEdgeForEachOperandAndKeepsNamesAsText() throws Exception {
    String layer = "<script>&\"'\u0001é";
    Builder b = new Builder(Origin.named(layer));
    Node x = b.input("x", TensorType.of(DType.FLOAT32, 4));
    Graph graph = Graph.of(List.of(x), List.of(b.add(Binary.ADD, x, b.add(new Softmax(0), x))));
    Path file = folder.resolve("new/graph.svg");
    TestPipeline.of(Model.of(graph), IMPORT, PREPARE, QUANTIZE, PARTITION, draw(file)).run();

    Document svg = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(file.toFile());
    assertThat(svg.getElementsByTagName("script").getLength()).isZero();
    assertThat(svg.getDocumentElement().getTextContent())
        .contains("<script>&\"'\uFFFDé", "delegate 0", "softmax", "output0");
    // The input, quantize, softmax, add, dequantize and the output.
    assertThat(svg.getElementsByTagName("circle").getLength()).isEqualTo(6);
    assertThat(svg.getElementsByTagName("path").getLength()).isEqualTo(6);
  }

  @Test
  void keepsEveryFileOfAModelWithEmbeddedOriginsThatVelaAndTheReferenceModelTake()
      throws IOException {
    Artifact artifact =
        TestPipeline.ethosU55(SMALL)
            .tosaDebug(CompileOptions.TosaDebug.EMBEDDED)
            .keepFilesIn(folder)
            .run();
    assertThat(new String(artifact.tosa().get(0), StandardCharsets.ISO_8859_1))
        .contains("\"tosa\":\"TABLE\"", "\"operator\":\"aten.sigmoid.default\"");
    assertThat(folder.toFile().list())
        .containsExactlyInAnyOrder(
            ".tosail-manifest",
            "1-import.ir",
            "2-prepare.ir",
            "3-quantize.ir",
            "4-partition.ir",
            "5-lower.ir",
            "6-serialize.ir",
            "6-serialize.pte",
            "6-serialize.0.tosa",
            "passes",
            "tools");
    assertThat(folder.resolve("passes")).isDirectoryContaining("glob:**-lower-to-tosa.ir");
    assertThat(folder.resolve("tools/vela-1/log.txt")).isNotEmptyFile();
    assertThat(folder.resolve("tools/tosa_reference_model-2").toFile().list())
        .contains("graph.tosa", "ifm0.npy", "ofm0.npy");
  }

  @Test
  void originsInJsonNameEachOperatorAndLeaveTheTosaAsItIs() throws IOException {
    Artifact traced =
        TestPipeline.tosaInt(SMALL).tosaDebug(CompileOptions.TosaDebug.JSON).runThrough(SERIALIZE);
    Artifact plain = TestPipeline.tosaInt(SMALL).runThrough(SERIALIZE);
    assertThat(traced.tosa().get(0)).isEqualTo(plain.tosa().get(0));

    traced.dump(folder);
    Path json = folder.resolve("serialize.0.origins.json");
    try (JsonParser parser = new JsonFactory().createParser(json.toFile())) {
      parser.nextToken();
      assertThat(parser.skipChildren().nextToken()).isNull();
    }
    assertThat(Files.readAllLines(json))
        .anyMatch(line -> line.matches(".*\"CONV2D\".*\"layer\":\"dense\".*"))
        .anyMatch(line -> line.matches(".*\"TABLE\".*\"layer\":\"gate\".*"));
    plain.dump(folder);
    assertThat(json).doesNotExist();
  }
}
