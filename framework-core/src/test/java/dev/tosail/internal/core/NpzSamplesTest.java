package dev.tosail.internal.core;

import static dev.tosail.internal.core.Fixtures.B;
import static dev.tosail.internal.core.Fixtures.CODES;
import static dev.tosail.internal.core.Fixtures.floats;
import static dev.tosail.internal.core.NpzFiles.npy;
import static dev.tosail.internal.core.NpzFiles.npz;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorBytes;
import dev.tosail.ir.TensorType;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class NpzSamplesTest {
  @TempDir Path folder;

  private static Graph.Port port(String name, DType dtype, int... dims) {
    return new Graph.Port(name, B.input(name, TensorType.of(dtype, dims)));
  }

  private NpzSamples open(int method, Map<String, byte[]> arrays, Graph.Port... ports)
      throws IOException {
    return NpzSamples.open(
        Files.write(folder.resolve("data.npz"), npz(method, arrays)), List.of(ports));
  }

  private Tensor first(byte[] array, Graph.Port port) throws IOException {
    try (NpzSamples samples = open(ZipEntry.STORED, Map.of("x", array), port)) {
      return samples.get(0).get(0);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {ZipEntry.STORED, ZipEntry.DEFLATED})
  void readsInAnyOrderFromManyThreads(int method) throws IOException {
    int count = 500;
    byte[] elements =
        TensorBytes.encode(
            Tensor.ofInts(
                TensorType.of(DType.INT32, 2 * count), IntStream.range(0, 2 * count).toArray()));
    List<Integer> order = new ArrayList<>(IntStream.range(0, count).boxed().toList());
    Collections.shuffle(order, new Random(1));
    try (NpzSamples samples =
        open(
            method,
            Map.of("x", npy("<i4", count + ", 2", elements)),
            port("x", DType.FLOAT32, 1, 2))) {
      assertThat(samples.count()).isEqualTo(count);
      assertThat(order.parallelStream())
          .allMatch(i -> samples.get(i).get(0).floats()[1] == 2 * i + 1);
    }
  }

  @Test
  void putsTheAxesInTheOrderOfThePort() throws IOException {
    Node node = B.input("x", TensorType.of(DType.INT64, 1, 3, 2));
    Tensor sample =
        first(
            npy("|u1", "1, 1, 2, 3", new byte[] {1, 2, 3, 4, 5, -1}),
            new Graph.Port("x", node, Permutation.of(0, 2, 1)));
    assertThat(sample.type()).isEqualTo(node.type());
    assertThat(sample.longs()).containsExactly(1, 4, 2, 5, 3, 255);
  }

  @Test
  void readsBigEndianAndUnsigned() throws IOException {
    assertThat(first(npy(">u2", "1,", new byte[] {-1, 0}), port("x", DType.INT32)).longs())
        .containsExactly(0xff00);
  }

  @Test
  void quantizesForAQuantizedInput() throws IOException {
    byte[] array = npy("<f4", "1, 4", TensorBytes.encode(floats(0, 1, -1, 1000)));
    assertThat(first(array, new Graph.Port("x", B.input("x", CODES))).longs())
        .containsExactly(3, 5, 1, 127);
  }

  static Stream<Arguments> badArrays() {
    return Stream.of(
        Arguments.of(
            npy("|i1", "1, 3", new byte[3]),
            "has the shape [1, 3], but the input has [2]. Stack N samples to the shape [N, 2]"),
        Arguments.of(npy("|i1", "", new byte[1]), "has the shape []"),
        Arguments.of(npy("|i1", "0, 2", new byte[0]), "holds no samples"),
        Arguments.of(npy("|O", "1,", new byte[9]), "holds pickled objects"),
        Arguments.of(npy("<U1", "1, 2", new byte[8]), "has elements of the type <U1"),
        Arguments.of(npy("|i1", true, "2, 2", new byte[4]), "Fortran order"),
        Arguments.of(npy("|i1", "9, 2", new byte[4]), "it ends too early"),
        Arguments.of(npy("|i1", "-1, 2", new byte[4]), "its header is damaged"),
        Arguments.of(new byte[20], "it is not a NumPy array"),
        Arguments.of(
            npy("<f4", "1, 2", TensorBytes.encode(floats(1, Float.NaN))), "has NaN in sample 0"),
        Arguments.of(
            npy("<f4", "1, 2", TensorBytes.encode(floats(1, 0.5f))),
            "has 0.5 in sample 0, which is no int8"),
        Arguments.of(
            npy("|u1", "1, 2", new byte[] {0, -1}), "has 255 in sample 0, which is no int8"));
  }

  @ParameterizedTest
  @MethodSource("badArrays")
  void explainsABadArray(byte[] array, String message) {
    assertThatThrownBy(() -> first(array, port("x", DType.INT8, 2)))
        .isInstanceOf(TosailException.class)
        .hasMessageContainingAll("data.npz: the array x", message);
  }

  @Test
  void explainsArraysThatDoNotMatchTheInputs() {
    Map<String, byte[]> arrays =
        Map.of("a", npy("|i1", "1,", new byte[1]), "b", npy("|i1", "2,", new byte[2]));
    assertThatThrownBy(() -> open(ZipEntry.STORED, arrays, port("x", DType.INT8)))
        .hasMessageContaining("no array for the input x, only ");
    assertThatThrownBy(
            () -> open(ZipEntry.STORED, arrays, port("a", DType.INT8), port("b", DType.INT8)))
        .hasMessageContaining("1 for a, 2 for b");
  }

  @Test
  void explainsAFileThatIsNoNpz() throws IOException {
    Path file = folder.resolve("data.npy");
    assertThatThrownBy(() -> NpzSamples.open(file, List.of())).hasMessageContaining("no such file");
    Files.write(file, npy("|i1", "1,", new byte[1]));
    assertThatThrownBy(() -> NpzSamples.open(file, List.of()))
        .hasMessageContaining("not an .npz file");
  }
}
