package dev.tosail.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tosail.compiler.CompileOptions;
import dev.tosail.compiler.CompiledProgram;
import dev.tosail.compiler.LayerCost;
import dev.tosail.compiler.Tosail;
import dev.tosail.internal.pte.PteReader;
import dev.tosail.internal.tosa.TosaReader;
import dev.tosail.ops.Transpose;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompileTest {
  private static final Tosail TOSAIL = Tosail.create();
  private static final String TOSA = "tosa-1.0+int";

  @TempDir Path folder;

  private static CompiledProgram compile(String example, CompileOptions options) {
    return TOSAIL.compile(
        Command.example(example, "model.pt2"),
        options
            .withCalibration(Command.example(example, "calibration.npz"))
            .withVerification(true));
  }

  private long transposes(CompileOptions options) throws IOException {
    compile("cnn", options).writeTo(folder);
    return TosaReader.read("region", Files.readAllBytes(folder.resolve("model.0.tosa")))
        .nodes()
        .stream()
        .filter(node -> node.op() instanceof Transpose)
        .count();
  }

  @ParameterizedTest
  @CsvSource({
    "cnn, ethos-u55-128",
    "cnn, ethos-u85-256",
    "cnn, tosa-1.0+int",
    "unet, ethos-u55-32",
    "unet, ethos-u85-2048"
  })
  void aCnnRunsWhollyOnTheAccelerator(String example, String target) {
    CompiledProgram program = compile(example, CompileOptions.forTarget(target));
    assertThat(program.delegates()).isEqualTo(1);
    assertThat(program.cpuOperators()).isEmpty();
    assertThat(program.diagnostics())
        .allMatch(told -> told.reason().startsWith("transposing this input"));
    assertThat(program.cycles().isPresent()).isEqualTo(target.startsWith("ethos"));
    assertThat(program.accuracy().get(0).sqnr().orElseThrow()).isGreaterThan(35);
  }

  @Test
  void theLayersCyclesAddUpToTheProgramsAndTheLargestConvolutionHasMost() {
    CompiledProgram program = compile("unet", CompileOptions.forTarget("ethos-u55-128"));
    List<LayerCost> layers = program.layerCosts();
    assertThat(layers.stream().mapToLong(LayerCost::cycles).sum())
        .isEqualTo(program.cycles().orElseThrow());
    LayerCost slowest = Collections.max(layers, Comparator.comparingLong(LayerCost::cycles));
    assertThat(slowest.origin().layer()).isEqualTo("decoder.0");
    assertThat(slowest.sramBytes()).isBetween(16L * 16 * 24, program.ramBytes());
  }

  @Test
  void aCnnIsTransposedOnlyAtItsInputAndNotAtAllFromChannelsLast() throws IOException {
    assertThat(transposes(CompileOptions.forTarget(TOSA))).isEqualTo(1);
    assertThat(
            transposes(
                CompileOptions.forTarget(TOSA)
                    .withInputLayout(CompileOptions.InputLayout.CHANNELS_LAST)))
        .isZero();
  }

  @Test
  void firmwareBordersChangeNoValue() {
    CompiledProgram plain = compile("unet", CompileOptions.forTarget(TOSA));
    CompiledProgram firmware =
        compile(
            "unet",
            CompileOptions.forTarget(TOSA)
                .withIo(CompileOptions.Io.QUANTIZED)
                .withInputLayout(CompileOptions.InputLayout.CHANNELS_LAST));
    assertThat(firmware.accuracy().get(0).sqnr()).isEqualTo(plain.accuracy().get(0).sqnr());
    assertThat(PteReader.read("program", firmware.bytes()).describe())
        .contains("input0_scale", "input0_zp", "output0_scale", "output0_zp")
        .doesNotContain("quantize");
    assertThat(PteReader.read("program", plain.bytes()).describe())
        .contains("quantize_per_tensor")
        .doesNotContain("input0_scale");
  }

  @Test
  void theSameInputGivesTheSameBytesFromManyThreadsAtOnce() throws Exception {
    List<Callable<byte[]>> compiles =
        Stream.of("cnn", "unet", "argmax")
            .<Callable<byte[]>>map(
                name -> () -> compile(name, CompileOptions.forTarget(TOSA)).bytes())
            .toList();
    ExecutorService threads = Executors.newCachedThreadPool();
    List<Future<byte[]>> together =
        threads.invokeAll(Stream.concat(compiles.stream(), compiles.stream()).toList());
    threads.shutdown();
    for (int i = 0; i < compiles.size(); i++) {
      assertThat(compiles.get(i).call())
          .isEqualTo(together.get(i).get())
          .isEqualTo(together.get(i + compiles.size()).get());
    }
  }

  @Test
  void anEarlierCompilesFilesAreReplacedAndOthersKept() throws IOException {
    Files.writeString(folder.resolve("other.1.tosa"), "old");
    compile("cnn", CompileOptions.forTarget(TOSA).withTosaDebug(CompileOptions.TosaDebug.JSON))
        .writeTo(folder);
    byte[] earlier = Files.readAllBytes(folder.resolve("model.0.tosa"));
    compile("argmax", CompileOptions.forTarget(TOSA)).writeTo(folder);
    assertThat(Command.filesIn(folder))
        .containsExactly(
            ".tosail-manifest",
            "model.0.tosa",
            "model.ir",
            "model.pte",
            "other.1.tosa",
            "report.html",
            "report.json");
    assertThat(Files.size(folder.resolve("model.0.tosa")))
        .isGreaterThan(1000)
        .isNotEqualTo(earlier.length);
  }
}
