package dev.tosail.integration;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The summary, the report and the header agree on what a program needs of its firmware. */
class DeviceNeedsTest {
  @TempDir Path folder;

  private String summary(String target, String flags) {
    Script.Outcome outcome =
        Command.compile("cnn", target, folder, (Object[]) ("--emit c " + flags).split(" "));
    assertThat(outcome.status()).as(outcome.err()).isZero();
    return outcome.out();
  }

  /** A field of the report, which must also be a macro of the header. */
  private long bytes(String field) throws IOException {
    long bytes = (long) Json.parse(Files.readString(folder.resolve("report.json"))).number(field);
    assertThat(folder.resolve("model_program.h"))
        .content()
        .contains("#define MODEL_%s %s\n".formatted(field.toUpperCase(Locale.ROOT), bytes));
    return bytes;
  }

  @Test
  void aDefaultU65ProgramHasItsWeightsInSramAndNoFastScratch() throws IOException {
    String summary = summary("ethos-u65-256", "");

    assertThat(bytes("fast_scratch_bytes")).isZero();
    assertThat(bytes("sram_weight_bytes")).isPositive();
    assertThat(summary)
        .contains(
            String.format(Locale.ROOT, " %,d bytes, which lie in SRAM", bytes("sram_weight_bytes")))
        .doesNotContain("fast scratch");
  }

  @Test
  void aProgramThatUsesTheFastScratchSaysSo() throws IOException {
    String summary = summary("ethos-u65-256", "--memory-mode Dedicated_Sram_384KB");

    assertThat(bytes("sram_weight_bytes")).isZero();
    assertThat(bytes("fast_scratch_bytes")).isPositive();
    assertThat(summary)
        .contains(
            String.format(Locale.ROOT, "fast scratch   %,d bytes", bytes("fast_scratch_bytes")),
            "ethosu_fast_scratch")
        .doesNotContain("lie in SRAM");
  }

  @ParameterizedTest
  @CsvSource({
    "ethos-u55-128, --precision a16w8, 1.0",
    "ethos-u55-128, --boundary cortex-m --precision int8, 1.0",
    "ethos-u85-256, --direct-drive, 1.2",
    "ethos-u55-128, --boundary cortex-m --precision a16w8, 1.3"
  })
  void theOldestRuntimeIsThatOfThisVeryProgram(String target, String flags, String release)
      throws IOException {
    assertThat(summary(target, flags)).contains("ExecuTorch     " + release + " or later");
    assertThat(folder.resolve("report.json"))
        .content()
        .containsPattern("\"oldest_executorch\" *: *\"" + release + "\"");
    assertThat(folder.resolve("model_program.h"))
        .content()
        .contains(
            "#define MODEL_OLDEST_EXECUTORCH \"" + release + "\"\n",
            "#define MODEL_OLDEST_EXECUTORCH_MINOR " + release.substring(2) + "\n");
  }
}
