package dev.tosail.ir;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class HalfFloatsTest {
  @ParameterizedTest
  @EnumSource(names = {"FLOAT16", "BFLOAT16"})
  void everyValueSurvivesBeingWritten(DType dtype) {
    TensorType type = TensorType.of(dtype, 1 << 16);
    ByteBuffer patterns = ByteBuffer.allocate(2 << 16);
    IntStream.range(0, 1 << 16).forEach(bits -> patterns.putChar((char) bits));
    Tensor all = TensorBytes.decode(type, patterns.flip());
    assertThat(written(all).sameAs(all)).isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "FLOAT16, 2049, 2048", "FLOAT16, -2051, -2052", "FLOAT16, 65519, 65504",
        "FLOAT16, 65520, Infinity",
    "FLOAT16, 0x1p-25, 0", "FLOAT16, 0x3p-25, 0x1p-23", "BFLOAT16, 257, 256", "BFLOAT16, -259, -260"
  })
  void roundsTiesToEven(DType dtype, float value, float rounded) {
    assertThat(written(Tensor.ofFloats(TensorType.of(dtype), value)).floats())
        .containsExactly(rounded);
  }

  private static Tensor written(Tensor tensor) {
    return TensorBytes.decode(
        tensor.type(), ByteBuffer.wrap(TensorBytes.encode(tensor)).order(ByteOrder.LITTLE_ENDIAN));
  }
}
