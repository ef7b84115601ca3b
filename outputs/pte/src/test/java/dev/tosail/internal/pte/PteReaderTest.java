package dev.tosail.internal.pte;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.io.Resources;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PteReaderTest {
  @Test
  void readsExecuTorchsOwnFile() throws IOException {
    PteFile file = PteReader.read("branch.pte", foreignProgram());

    assertThat(file.methods())
        .extracting(PteMethod::name)
        .containsExactly("forward", "input0_scale");
    assertThat(file.describe())
        .contains(
            "float32[1, 2, 3, 4] in dim order [0, 2, 3, 1]",
            "aten::sum.IntList_out(",
            "jump to ",
            "method input0_scale returns 0.25");
    assertThat(file.delegates())
        .isNotEmpty()
        .allSatisfy(
            delegate -> {
              assertThat(delegate.backendId()).isEqualTo("Echo");
              assertThat(StandardCharsets.UTF_8.decode(delegate.blob()).toString())
                  .isEqualTo("a blob");
              assertThat(delegate.compileSpecs()).isEqualTo(Map.of("key", "value"));
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "PK", "some text that is long enough"})
  void saysWhatIsNoProgram(String text) {
    assertThatThrownBy(() -> PteReader.read("notes.pte", text.getBytes(StandardCharsets.UTF_8)))
        .isInstanceOf(TosailException.class)
        .hasMessageStartingWith("notes.pte: it is not an ExecuTorch program");
  }

  @Test
  void refusesEveryTruncation() throws IOException {
    byte[] whole = foreignProgram();
    for (int length = 8; length < whole.length; length++) {
      byte[] part = Arrays.copyOf(whole, length);
      assertThatThrownBy(() -> PteReader.read("cut.pte", part))
          .isInstanceOf(TosailException.class)
          .hasMessageStartingWith("cut.pte: the program is damaged");
    }
  }

  @Test
  void answersRandomDamageWithItsOwnErrorOrADescription() throws IOException {
    Random random = new Random(4);
    byte[] whole = foreignProgram();
    int refused = 0;
    for (int i = 0; i < 5000; i++) {
      byte[] damaged = whole.clone();
      random.ints(3, 0, whole.length).forEach(at -> damaged[at] = (byte) random.nextInt());
      try {
        assertThat(PteReader.read("damaged.pte", damaged).describe()).startsWith("method");
      } catch (TosailException e) {
        refused++;
      }
    }
    assertThat(refused).isPositive();
  }

  private static byte[] foreignProgram() throws IOException {
    return Resources.toByteArray(Resources.getResource(PteReaderTest.class, "branch.pte"));
  }
}
