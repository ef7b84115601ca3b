package dev.tosail.internal.torch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TensorUnpicklerTest {
  /** A tensor of shape [2] at offset 1 of the storage "0", in the text opcodes of protocol 1. */
  private static final String TENSOR =
      """
      ctorch._utils
      _rebuild_tensor_v2
      ((Vstorage
      ctorch
      LongStorage
      V0
      tQI1
      (I2
      t(I1
      ttR\
      """;

  private static List<StoredTensor> read(String pickle) throws IOException {
    return TensorUnpickler.leaves(pickle.getBytes(StandardCharsets.ISO_8859_1)).stream()
        .map(TensorUnpickler.Leaf::tensor)
        .toList();
  }

  @Test
  void findsTensorsAmongOtherValues() throws IOException {
    assertThat(read("(NI3\n" + TENSOR + "t."))
        .containsExactly(
            new StoredTensor(
                "0",
                new TensorMeta(TensorMeta.Element.INT64, List.of(2L), List.of(1L), 1, List.of())));
  }

  @Test
  void aParameterWithAttributesIsItsTensor() throws IOException {
    String parameter = "ctorch._utils\n_rebuild_parameter_with_state\n(" + TENSOR + "I01\n}}tR.";

    assertThat(read(parameter)).isEqualTo(read(TENSOR + "."));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cdecimal\nDecimal\n(V1\ntR.",
        "cmine\nLongStorage\n.",
        "Vdecimal\nVDecimal\n\u0093.",
        "(V1\nidecimal\nDecimal\n."
      })
  void refusesEveryNameOffTheList(String pickle) {
    assertThatThrownBy(() -> read(pickle))
        .isInstanceOf(IOException.class)
        .hasMessageMatching(".*it (names|builds).*");
  }

  @Test
  void stopsAtAListThatHoldsItself() {
    assertThatThrownBy(() -> read("]p0\ng0\na."))
        .isInstanceOf(IOException.class)
        .hasMessageContaining("holds itself");
  }

  @Test
  void refusesAPickleThatIsCutShort() {
    assertThatThrownBy(() -> read(TENSOR.substring(0, 50))).isInstanceOf(IOException.class);
  }
}
