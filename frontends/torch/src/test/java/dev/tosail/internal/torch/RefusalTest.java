package dev.tosail.internal.torch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tosail.ir.Shape;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RefusalTest {
  private static final String PROGRAM = "models/model.json";

  @TempDir Path folder;

  private static void assertRefused(Path file, String... parts) {
    assertThatThrownBy(() -> Pt2Reader.read(file, Fixtures.ATEN))
        .isInstanceOf(TosailException.class)
        .hasMessageContainingAll(parts);
  }

  @ParameterizedTest
  @CsvSource({
    "training-norm, norm (aten.batch_norm.default, model.eval()",
    "training-dropout, drop (aten.dropout.default, model.eval()",
    "no-weights, weight weight, Load the real weights",
    "unread-argument, aten.as_strided.default, storage_offset",
    "indices, aten.sort.stable, its indices",
    "computed-power, aten.pow.Tensor_Tensor, integers to a computed power",
    "strides, aten.as_strided.default, memory of a view",
    "stale-view, aten.unfold.default, Take the view after the write",
    "expanded-write, aten.fill_.Scalar, clone()",
    "complex-stale, aten.view_as_real.default, Write to a clone()",
    "complex-output, fft_rfft: this input or output is complex, torch.view_as_real",
    "complex-sine, aten.sin.default of complex numbers in sin, Rewrite",
    "complex-truth, aten.to.dtype, abs()",
    "long-transform, aten.fft_rfft.default, 4097 points",
    "observer, watch (, convert_pt2e(model)",
    "fused-observer, this is an observer, convert_pt2e(model)",
    "dynamic-scales, quantized dynamically, is_dynamic=False",
    "computed-scale, its scale is computed, --calibration",
    "subclass, tensor subclasses, quantize_()",
    "shared-state, a: the model writes to it, shares memory with b"
  })
  void namesTheLayerAndTheCause(String name, String subject, String explanation) {
    assertRefused(Fixtures.path(name), subject, explanation);
  }

  @Test
  void namesAllUnsupportedOperatorsAtOnce() {
    assertRefused(
        Fixtures.path("unsupported"),
        "2 operators",
        "aten.digamma.default in digamma",
        "aten.lgamma.default in b (make_fixtures.py:",
        "), a (");
  }

  @Test
  void refusesWhatIsNoArchive() throws IOException {
    assertRefused(folder.resolve("absent.pt2"), "absent.pt2", "no such file");
    assertRefused(folder, "folder");
  }

  @Test
  void anEntrysNameLeadsNowhereOutsideTheArchive() throws IOException {
    Path outside = Files.write(folder.resolve("weight"), new byte[64]);
    for (String name : List.of(outside.toString(), "../../../weight")) {
      assertRefused(
          Fixtures.edited(
              folder,
              "state",
              "data/weights/model_weights_config.json",
              json -> json.replace("weight_0", name)),
          name + " is missing");
    }
  }

  @Test
  void refusesAWeightThatFailsItsChecksum() throws IOException {
    byte[] bytes = Files.readAllBytes(Path.of("../../examples/argmax/model.pt2"));
    bytes[1000] ^= 1;

    assertRefused(Files.write(folder.resolve("model.pt2"), bytes), "weight_0 fails its checksum");
  }

  @Test
  void refusesAStorageThatIsTooShort() throws IOException {
    assertRefused(
        Fixtures.edited(folder, "state", "data/weights/weight_0", bytes -> bytes.substring(4)),
        "weight total",
        "too short");
  }

  @Test
  void refusesAPickledWeight() throws IOException {
    assertRefused(
        Fixtures.edited(
            folder,
            "state",
            "data/weights/model_weights_config.json",
            json -> json.replace("\"use_pickle\": false", "\"use_pickle\": true")),
        "pickled Python object");
  }

  @Test
  void refusesOldWeightsThatAreNoPlainTensors() throws IOException {
    Map<String, byte[]> entries = Fixtures.entries("layout-2.4");
    byte[] pickle = "cdecimal\nDecimal\n)R.".getBytes(StandardCharsets.UTF_8);
    entries.put(
        "serialized_state_dict.pt",
        Files.readAllBytes(Fixtures.pack(folder, Map.of("archive/data.pkl", pickle))));

    assertRefused(Fixtures.pack(folder, entries), "not all plain tensors", "decimal.Decimal");
  }

  @Test
  void triesANewerSchemaWithAWarning() throws IOException {
    Path file =
        Fixtures.edited(
            folder, "state", PROGRAM, json -> json.replace("\"major\": 8", "\"major\": 9"));

    assertThat(Pt2Reader.read(file, Fixtures.ATEN).notices())
        .singleElement()
        .asString()
        .contains("its schema has version 9");
    assertThat(Fixtures.read("state").notices()).isEmpty();
  }

  @Test
  void refusesAScaleForEachChannelOfAnActivation() throws IOException {
    assertRefused(
        Fixtures.edited(
            folder,
            "quantized",
            PROGRAM,
            json ->
                json.replace(
                    "\"input\", \"arg\": {\"as_tensor\": {\"name\": \"b_kernel\"",
                    "\"input\", \"arg\": {\"as_tensor\": {\"name\": \"x_0\"")),
        "dequantize_per_channel",
        "activations per tensor");
  }

  @Test
  void refusesBrokenJson() throws IOException {
    assertRefused(
        Fixtures.edited(folder, "state", PROGRAM, json -> json.substring(0, 2000)),
        "its JSON is malformed");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "\"major\": 8 | \"major\": 4 | its schema has version 4",
        "\"dtype\": 7 | \"dtype\": 10 | this input or output is complex",
        "\"dtype\": 7 | \"dtype\": 29 | element type is not supported",
        "\"hint\": {\"as_int\": 3} | \"hint\": null | aten.sym_size.int",
        "\"nodes\" | \"knots\" | expected the field nodes"
      })
  void refusesWhatItDoesNotUnderstand(String before, String after, String explanation)
      throws IOException {
    assertRefused(
        Fixtures.edited(folder, "dynamic", PROGRAM, json -> json.replace(before, after)),
        explanation);
  }

  /** PyTorch records no such calls. Each is the first of its kind in the archive, changed. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "convolutions | (\"groups\", \"arg\": .\"as_int\": )\\d+ | $10 | the number of groups is 0",
        "views | (\"dim0\", \"arg\": .\"as_int\": )-?\\d+ | $19 | there is no axis 9",
        "views | (\"dims\", \"arg\": .\"as_ints\": .)-?\\d+ | $14294967296 | 4294967296",
        "codes | (\"quantize_per_tensor\": .\"dtype.*?\"sizes\": .)(.*?\"strides\": .) | $1{\"as_int\": 5}, $2{\"as_int\": 1}, | [5, 5]",
        "pools | (\"kernel_size\", \"arg\": .\"as_ints\": .) | $11, 1, 1, | kernel_size has",
        "dynamic | (\"sizes\": ..\"as_expr.*?\"hint\": .\"as_int\": )\\d+ | $1-4294967295 | not a possible shape"
      })
  void refusesACallThatPyTorchWouldRefuse(
      String name, String before, String after, String explanation) throws IOException {
    assertRefused(
        Fixtures.edited(folder, name, PROGRAM, json -> json.replaceFirst(before, after)),
        explanation);
  }

  @Test
  void refusesAnEmptyRangeOfSizes() throws IOException {
    Path file =
        Fixtures.edited(
            folder,
            "resizable",
            PROGRAM,
            json -> json.replaceFirst("\"max_val\": \\d+", "\"max_val\": -1"));
    assertThatThrownBy(() -> Pt2Reader.read(file, Fixtures.ATEN, Map.of("x_1", Shape.of(18))))
        .isInstanceOf(TosailException.class)
        .hasMessageContaining("a range that is not empty");
  }

  @Test
  void doesWithoutAnExampleThatItCannotRead() throws IOException {
    Path file = Fixtures.edited(folder, "dynamic", "data/sample_inputs/model.pt", bytes -> "");

    assertThat(Pt2Reader.read(file, Fixtures.ATEN).example()).isEmpty();
  }
}
