package dev.tosail.ir;

import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TensorTest {
  private static final Tensor COUNTING =
      Tensor.ofInts(TensorType.of(DType.INT8, 2, 3), 0, 1, 2, 3, 4, 5);

  @Test
  void roundsTiesToEvenAndSaturates() {
    Tensor values =
        Tensor.ofFloats(
            TensorType.of(DType.FLOAT32, 6),
            0.25f,
            0.75f,
            -0.25f,
            1000,
            Float.NEGATIVE_INFINITY,
            Float.NaN);
    assertThat(
            values.quantize(values.type().quantized(DType.INT8, Quantization.of(0.5, 3))).longs())
        .containsExactly(3, 5, 3, 127, -128, 3);
  }

  @Test
  void scalesAlongAnInnerAxis() {
    Tensor codes =
        COUNTING.as(
            COUNTING
                .type()
                .quantized(DType.INT8, Quantization.perChannel(1, List.of(1.0, 10.0, 100.0))));
    assertThat(codes.dequantize().floats()).containsExactly(0, 10, 200, 3, 40, 500);
    assertThat(codes.dequantize().quantize(codes.type()).sameAs(codes)).isTrue();
  }

  @Test
  void transposesAndJoins() {
    assertThat(COUNTING.transpose(Permutation.of(1, 0)).longs()).containsExactly(0, 3, 1, 4, 2, 5);
    assertThat(
            Tensor.concat(List.of(COUNTING, Tensor.filled(TensorType.of(DType.INT8, 2, 1), 9)), 1)
                .longs())
        .containsExactly(0, 1, 2, 9, 3, 4, 5, 9);
  }

  @ParameterizedTest
  @EnumSource(names = {"INT8", "INT32", "INT64"})
  void readsByAnyStridesWhetherOrNotTheAxesContinueEachOther(DType dtype) {
    int middle = 50;
    Tensor positions =
        Tensor.ofLongs(
            TensorType.of(dtype, 2 * middle), LongStream.range(0, 2L * middle).toArray());
    for (List<Integer> dims : Lists.cartesianProduct(nCopies(3, List.of(1, 2, 3)))) {
      for (List<Integer> steps : Lists.cartesianProduct(nCopies(3, List.of(-2, -1, 0, 1, 2, 6)))) {
        Shape shape = Shape.of(Ints.toArray(dims));
        long[] expected = new long[shape.size()];
        Arrays.setAll(
            expected,
            at ->
                middle
                    + at / dims.get(2) / dims.get(1) * steps.get(0)
                    + at / dims.get(2) % dims.get(1) * steps.get(1)
                    + at % dims.get(2) * steps.get(2));
        assertThat(positions.strided(shape, middle, Ints.toArray(steps)).longs())
            .as("%s by %s", dims, steps)
            .isEqualTo(expected);
      }
    }
  }

  @Test
  void aCopyIsTheCallersOwn() {
    Tensor tensor = Tensor.ofFloats(TensorType.of(DType.FLOAT32, 1), 1);
    tensor.floats()[0] = 2;
    assertThat(tensor.floats()).containsExactly(1);
  }

  @Test
  void aLazyTensorWaitsUntilItIsRead() {
    AtomicInteger reads = new AtomicInteger();
    Tensor lazy =
        Tensor.lazy(
                COUNTING.type(),
                () -> {
                  reads.incrementAndGet();
                  return COUNTING;
                })
            .reshape(Shape.of(6));
    assertThat(reads).hasValue(0);
    assertThat(lazy.longs()).containsExactly(0, 1, 2, 3, 4, 5);
  }

  @ParameterizedTest
  @EnumSource(names = {"BOOL", "UINT8", "INT4", "INT8", "INT16", "INT32", "INT48", "INT64"})
  void integersSurviveTheirBytes(DType dtype) {
    Tensor tensor = Tensor.ofLongs(TensorType.of(dtype, 3), dtype.min(), dtype.max(), 1);
    byte[] bytes = TensorBytes.encode(tensor);
    assertThat(bytes).hasSize((3 * dtype.bits() + 7) / 8);
    assertThat(
            TensorBytes.decode(tensor.type(), ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN))
                .longs())
        .containsExactly(dtype.min(), dtype.max(), 1);
  }

  @Test
  void readsHalfFloats() {
    ByteBuffer bytes =
        ByteBuffer.allocate(8)
            .putShort((short) 0x3e00)
            .putShort((short) 0x8001)
            .putShort((short) 0x7bff)
            .putShort((short) 0xfc00)
            .flip();
    assertThat(TensorBytes.decode(TensorType.of(DType.FLOAT16, 4), bytes).floats())
        .containsExactly(1.5f, -0x1p-24f, 65504, Float.NEGATIVE_INFINITY);
  }

  @Test
  void permutationsComposeInTheOrderTheyApply() {
    Permutation first = Permutation.of(1, 2, 0);
    Permutation second = Permutation.of(0, 2, 1);
    Shape shape = Shape.of(2, 3, 5);
    assertThat(first.then(second).apply(shape)).isEqualTo(second.apply(first.apply(shape)));
    assertThat(first.then(first.inverse()).isIdentity()).isTrue();
  }
}
