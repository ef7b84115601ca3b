package dev.tosail.testkit;

import static dev.tosail.testkit.Fixtures.failure;
import static dev.tosail.testkit.Stage.IMPORT;
import static dev.tosail.testkit.Stage.LOWER;
import static dev.tosail.testkit.Stage.PARTITION;
import static dev.tosail.testkit.Stage.PREPARE;
import static dev.tosail.testkit.Stage.SERIALIZE;
import static dev.tosail.testkit.Stage.runOnFvp;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The FVP here is a script that speaks the runner's protocol, and takes every program for one that
 * copies its input.
 */
class FvpTest {
  private static final String PROLOGUE =
      """
      #!/bin/sh
      set -eu
      printf '%s\\n' "$@" > "$0.arguments"
      for argument; do
        case $argument in
          *.semihosting-cwd=*) folder=${argument#*=} ;;
          *.semihosting-cmd_line=*) line=$(printf %s "${argument#*=}" | tr -d "'") ;;
        esac
      done
      cd "$folder"
      set -- $line
      shift
      while getopts m:o:i: flag; do
        case $flag in
          m) cp "$OPTARG" "$0.pte" ;;
          o) output=$OPTARG-0.bin ;;
          i) input=$OPTARG ;;
          *) exit 2 ;;
        esac
      done
      """;
  private static final String COPY = "cp \"$input\" \"$output\"";

  /** Changes nothing in the values that it is tested on. */
  private static final Model ABS =
      Model.parse(
              """
              tosail-ir 1
              input %x : float32[1, 4]
              %y = abs(%x)
              output %y
              """)
          .testedOn(Tensor.ofFloats(TensorType.of(DType.FLOAT32, 1, 4), 0.125f, 0.25f, 0.5f, 1));

  @TempDir Path folder;

  private Stage<Fvp> standIn(String behaviour) throws IOException {
    Path script = Files.writeString(folder.resolve("fvp"), PROLOGUE + behaviour + "\n");
    assertThat(script.toFile().setExecutable(true)).isTrue();
    return runOnFvp(Fvp.of(script, Files.writeString(folder.resolve("runner.elf"), "")));
  }

  /** A program without delegates, which takes no time to make. */
  private static TestPipeline onCpu(Stage<Fvp> stage) {
    return TestPipeline.of(ABS, IMPORT, PREPARE, PARTITION, LOWER, SERIALIZE, stage)
        .target("ethos-u85-512");
  }

  private List<String> arguments() throws IOException {
    return Files.readAllLines(folder.resolve("fvp.arguments"));
  }

  @Test
  void runsAU55ProgramOnACorstone300() throws IOException {
    Artifact artifact = TestPipeline.ethosU55(ABS).add(standIn(COPY)).run();
    assertThat(artifact.results().orElseThrow().get(0).floats())
        .containsExactly(0.125f, 0.25f, 0.5f, 1);
    assertThat(folder.resolve("fvp.pte")).hasBinaryContent(artifact.program().orElseThrow());
    assertThat(arguments())
        .contains(
            "ethosu.num_macs=128",
            "cpu0.semihosting-enable=1",
            "cpu0.semihosting-cmd_line='executor_runner -m program.pte -o out -i i0.bin'")
        .endsWith("-a", folder.resolve("runner.elf").toString(), "--timelimit", "120");
  }

  @Test
  void runsAU85ProgramOnACorstone320() throws IOException {
    onCpu(
            standIn(COPY)
                .changed(
                    fvp -> fvp.withTimeLimit(Duration.ofSeconds(7)).withTolerance(Tolerance.EXACT)))
        .run();
    assertThat(arguments())
        .contains(
            "mps4_board.subsystem.ethosu.num_macs=512",
            "mps4_board.subsystem.cpu0.semihosting-enable=1")
        .endsWith("7");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          head -c 16 /dev/zero > "$output"                                          | diverge in Vela, the runtime or the FVP
          head -c 15 /dev/zero > "$output"                                          | out-0.bin has 15 bytes instead of 16
          echo 'Simulation is stopping'                                             | did not write out-0.bin (Simulation is stopping)
          echo 'no licence'; exit 3                                                 | status 3 (no licence)
          cp "$input" "$output"; echo 'E [executorch] Missing operator'             | Missing operator
          cp "$input" "$output"; echo 'I Execution of method failed with status 1'  | failed with status 1
          echo 'Hard fault. irq=3'                                                  | the runner failed (Hard fault. irq=3)
          """)
  void reportsWhatWentWrong(String behaviour, String message) throws IOException {
    Stage<Fvp> stage = standIn(behaviour);
    failure(onCpu(stage), stage).contains(message);
  }

  @Test
  void needsBothFilesAndAnEthosUProgram() throws IOException {
    Stage<Fvp> stage = standIn(COPY);
    Path missing = folder.resolve("missing");
    failure(onCpu(stage.changed(fvp -> Fvp.of(fvp.simulator(), missing))), stage)
        .contains(missing + ": there is no such file");
    failure(onCpu(stage.changed(fvp -> Fvp.of(missing, fvp.runner()))), stage)
        .contains(missing + ": it cannot be run");
    failure(onCpu(stage).target("tosa-1.0+int"), stage).contains("not for tosa-1.0+int");
    failure(onCpu(stage).remove(SERIALIZE), stage).contains("needs the stage serialize");
  }
}
