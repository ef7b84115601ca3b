package dev.tosail.integration;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.tosail.internal.tosa.TosaReader;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.tosa.ArgMax;
import dev.tosail.testkit.Artifact;
import dev.tosail.testkit.Model;
import dev.tosail.testkit.Stage;
import dev.tosail.testkit.TestPipeline;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The argmax jar, from the model to the command stream. */
class ArgmaxTest {
  @TempDir Path folder;

  @Test
  void linearArgmaxEmbeddingIsOneCommandStreamOnTheU85() {
    assertThat(Command.compile("argmax", "ethos-u85-256", folder, "--verify").out())
        .containsPattern("delegates +1\\R +CPU operators +0\\R");
    assertThat(Command.run("inspect", folder.resolve("model.pte")).out())
        .contains("3 operations")
        .containsSubsequence("CONV", "POOL ARGMAX_X", "DMA gather");
  }

  @Test
  void thatStreamRunsOnTheSimulator() {
    Model model =
        Model.exported(Command.example("argmax", "model.pt2"))
            .calibratedOn(Command.example("argmax", "calibration.npz"));
    Artifact artifact =
        TestPipeline.ethosU85(model)
            .change(
                Stage.CHECK_TOSA,
                ops -> ops.count("CONV2D", 1).count("ARGMAX", 1).count("GATHER", 1))
            .change(Stage.RUN_AND_COMPARE, tolerance -> tolerance.withQtol(0))
            .run();
    assertThat(artifact.results().orElseThrow())
        .extracting(Tensor::shape)
        .containsExactly(Shape.of(1, 16));
  }

  @Test
  void theU55SearchesButSaysWhyItCannotLookUp() {
    Script.Outcome outcome = Command.compile("argmax", "ethos-u55-128", folder);
    assertThat(outcome.status()).isZero();
    assertThat(outcome.err().lines().filter(line -> line.startsWith("on the CPU: ")))
        .singleElement()
        .asString()
        .contains("aten.embedding", "number of indices is at most 4096", "choose an Ethos-U85");
  }

  @Test
  void aFloatInputGivesExactlyOneArgmax() throws IOException {
    Command.compile("argmax", "tosa-1.0+int", folder);
    Graph region = TosaReader.read("region", Files.readAllBytes(folder.resolve("model.0.tosa")));
    assertThat(region.nodes())
        .filteredOn(node -> node.op() instanceof ArgMax)
        .singleElement()
        .satisfies(
            node -> {
              assertThat(node.input(0).type().dtype()).isEqualTo(DType.INT8);
              assertThat(node.type().dtype()).isEqualTo(DType.INT32);
            });
  }

  @Test
  void withoutTheJarArgmaxRunsOnTheCpu() throws Exception {
    String classPath =
        Splitter.on(File.pathSeparatorChar)
            .splitToStream(System.getProperty("java.class.path"))
            .filter(entry -> !entry.matches(".*\\bargmax[/\\\\-].*"))
            .collect(joining(File.pathSeparator));
    String[] arguments =
        Stream.concat(
                Stream.of("-cp", classPath, "dev.tosail.internal.cli.Main"),
                Stream.of(Command.compileArguments("argmax", "tosa-1.0+int", folder)))
            .map(Object::toString)
            .toArray(String[]::new);
    Script.Outcome outcome =
        new Script(folder, Path.of(System.getProperty("java.home"), "bin", "java"), arguments)
            .run();
    assertThat(outcome.out())
        .containsPattern("delegates +2\\R +CPU operators +1 \\(aten::argmax.out\\)");
    assertThat(outcome.err())
        .containsPattern("on the CPU: .*aten.argmax.*no pass lowers arg_reduce");
  }
}
