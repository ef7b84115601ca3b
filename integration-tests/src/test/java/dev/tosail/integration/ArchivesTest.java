package dev.tosail.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tosail.compiler.CompileOptions;
import dev.tosail.compiler.CompiledProgram;
import dev.tosail.compiler.Tosail;
import dev.tosail.ir.Shape;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Compiles the front end's archives, whose values its own tests hold to PyTorch's. */
class ArchivesTest {
  private static final Tosail TOSAIL = Tosail.create();

  private static CompiledProgram compile(String name, CompileOptions options) {
    return TOSAIL.compile(
        Path.of("../frontends/torch/src/test/resources/archives", name + ".pt2"),
        options.withVerification(true));
  }

  @ParameterizedTest
  @CsvSource({"quantized, ethos-u55-128", "quantized-core, ethos-u85-256"})
  void aQuantizedModelNeedsNoCalibrationAndNoCpu(String name, String target) {
    CompiledProgram program = compile(name, CompileOptions.forTarget(target));
    assertThat(program.delegates()).isEqualTo(1);
    assertThat(program.cpuOperators()).isEmpty();
    assertThat(program.accuracy()).allMatch(output -> output.toString().equals("exact"));
  }

  @Test
  void aShapeMustLieWithinTheBoundsOfTheExport() {
    CompileOptions options = CompileOptions.forTarget("tosa-1.0+int");
    assertThatThrownBy(() -> compile("resizable", options.withShape("x_1", Shape.of(20))))
        .hasMessageContaining("outside its bounds");
  }
}
