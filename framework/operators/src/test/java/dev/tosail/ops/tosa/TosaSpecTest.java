package dev.tosail.ops.tosa;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TosaSpecTest {
  @ParameterizedTest
  @CsvSource({
    "TOSA-1.0+INT, tosa-1.0+int",
    "TOSA-1.0.0+FP, tosa-1.0+fp",
    "TOSA-0.80.0+BI, tosa-0.80+bi",
    "TOSA-0.80+BI+u55, tosa-0.80+bi+u55",
    "TOSA-1.0+INT+int16+u55, tosa-1.0+int+int16+u55",
    "TOSA-1.0+INT+int16+int4+cf, tosa-1.0+int+int16+int4+cf",
    "TOSA-1.0+FP+INT+int4+int16+8k, tosa-1.0+int+fp+int16+int4"
  })
  void execuTorchsSpellingsAreRead(String given, String name) {
    assertThat(TosaSpec.parse(given).orElseThrow()).hasToString(name);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "tosa-1.0",
        "tosa-1.0+",
        "tosa-1.0+int+",
        "tosa-1.1+int",
        "tosa-1.0+bi",
        "tosa-0.80+int",
        "tosa-0.80+mi+u55",
        "tosa-1.0+int16",
        "tosa-1.0+fp+int16",
        "tosa-1.0+fp+bf16",
        "tosa-1.0+int+fp+u55",
        "vgf"
      })
  void whatIsNotImplementedIsNotRead(String name) {
    assertThat(TosaSpec.parse(name)).isEmpty();
  }

  @Test
  void everyNameIsReadBack() {
    assertThat(TosaSpec.all())
        .allSatisfy(spec -> assertThat(TosaSpec.parse(spec.toString())).containsSame(spec));
  }

  @Test
  void theU55SubsetHasTheLimitsOfThatNpu() {
    assertThat(TosaSpec.parse("tosa-1.0+int+u55").orElseThrow().target().features())
        .containsExactly("ethos-u", "int", "u55");
  }
}
