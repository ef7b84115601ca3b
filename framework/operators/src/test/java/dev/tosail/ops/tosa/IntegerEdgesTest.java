package dev.tosail.ops.tosa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.tosail.ir.DType;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Concat;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The corners of TOSA's arithmetic, which generated graphs seldom reach. */
class IntegerEdgesTest {
  private static Tensor of(DType dtype, long... values) {
    return Tensor.ofLongs(TensorType.of(dtype, values.length), values);
  }

  @Test
  void rescaleRoundsTiesUpwardsAndSaturates() {
    Rescale half = Rescale.by(List.of(0.5), DType.INT32, 0, DType.INT8, 1);
    assertThat(half.eval(List.of(of(DType.INT32, 1, -1, -3, 9999, -9999))).longs())
        .containsExactly(2, 1, 0, 127, -128);
  }

  @ParameterizedTest
  @ValueSource(doubles = {1, 0.3, 0.99999999999, 524288, 1e-9})
  void aFactorKeepsAllTheMultipliersBits(double factor) {
    assertThat(Rescale.by(List.of(factor), DType.INT32, 0, DType.INT8, 0).factor(0) / factor)
        .isCloseTo(1, within(1e-9));
    assertThat(
            Rescale.by(List.of(factor / 100), DType.INT48, 0, DType.INT8, 0).multipliers().get(0))
        .isBetween(1 << 14, (1 << 15) - 1);
  }

  @Test
  void aVanishingFactorUsesTheLongestShift() {
    assertThat(Rescale.by(List.of(1e-30, 0.0), DType.INT32, 0, DType.INT8, 0))
        .isEqualTo(new Rescale(DType.INT8, List.of(0, 0), List.of(62, 62), 0, 0));
  }

  @Test
  void whatTosaLeavesUnpredictableIsAnError() {
    Rescale steep = Rescale.by(List.of(0x1p19), DType.INT16, 0, DType.INT32, 0);
    assertThat(steep.eval(List.of(of(DType.INT16, 1023))).longs()).containsExactly(1023L << 19);
    assertThatThrownBy(() -> steep.eval(List.of(of(DType.INT16, 1024))))
        .isInstanceOf(ArithmeticException.class);
    Tensor large = of(DType.INT32, Integer.MAX_VALUE);
    assertThatThrownBy(() -> IntegerBinary.ADD.eval(List.of(large, large)))
        .isInstanceOf(ArithmeticException.class);
  }

  @Test
  void anInt16TableInterpolates() {
    Tensor squares =
        of(DType.INT16, LongStream.rangeClosed(-256, 256).map(i -> i * Math.abs(i) / 4).toArray());
    assertThat(new Table().eval(List.of(of(DType.INT16, 4 * 128, 4 * 128 + 64), squares)).longs())
        .containsExactly(4 * 128, 5 * 128);
  }

  @Test
  void onlyInt8HasAZeroPoint() {
    assertThatThrownBy(() -> Rescale.by(List.of(1.0), DType.INT8, 0, DType.INT16, 1))
        .hasMessageContaining("zero point");
  }

  @Test
  void codesOfDifferentScalesCannotBeJoined() {
    TensorType codes = TensorType.of(DType.INT8, 2);
    TensorType fine = codes.quantized(DType.INT8, Quantization.of(1, 0));
    assertThat(new Concat(0).infer(List.of(codes, fine)).quantization())
        .isEqualTo(fine.quantization());
    assertThatThrownBy(
            () ->
                new Concat(0)
                    .infer(List.of(fine, codes.quantized(DType.INT8, Quantization.of(2, 0)))))
        .hasMessageContaining("not held alike");
  }
}
