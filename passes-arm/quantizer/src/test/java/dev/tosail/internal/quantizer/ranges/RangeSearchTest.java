package dev.tosail.internal.quantizer.ranges;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tosail.ir.DType;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Distribution;
import dev.tosail.spi.QuantizationSpec;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RangeSearchTest {
  private static Tensor tensor(float... values) {
    return Tensor.ofFloats(TensorType.of(DType.FLOAT32, values.length), values);
  }

  private static Quantization choose(Tensor values, boolean symmetric, boolean mayClip) {
    Distribution seen = new Distribution();
    seen.add(values);
    return RangeSearch.choose(
        seen,
        new QuantizationSpec.Observed(DType.INT8, symmetric, mayClip),
        RangeSearch.Room.NONE,
        Optional.empty());
  }

  private static Quantization choose(Distribution seen, RangeSearch.Room room) {
    return RangeSearch.choose(
        seen, new QuantizationSpec.Observed(DType.INT8, false, true), room, Optional.empty());
  }

  private static double squaredError(Tensor values, Quantization range) {
    float[] rounded =
        values.quantize(values.type().quantized(DType.INT8, range)).dequantize().floats();
    return IntStream.range(0, rounded.length)
        .mapToDouble(i -> Math.pow(rounded[i] - values.borrowFloats()[i], 2))
        .sum();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void clipsALongTailIfThatLowersTheError(boolean symmetric) {
    Random random = new Random(1);
    float[] values = new float[400_000];
    for (int i = 0; i < values.length; i++) {
      values[i] = (float) (random.nextGaussian() * random.nextGaussian());
    }
    Tensor tailed = tensor(values);
    assertThat(squaredError(tailed, choose(tailed, symmetric, true)))
        .isLessThan(0.97 * squaredError(tailed, choose(tailed, symmetric, false)));
  }

  @Test
  void keepsTheExtremesOfAFewValues() {
    Quantization range = choose(tensor(-1, 0.5f, 3), false, true);
    assertThat(range.scale()).isCloseTo(4.0 / 255, within(1e-8));
    assertThat(range.zeroPoint()).isEqualTo(-64);
  }

  @ParameterizedTest
  @CsvSource({"0.2, 3.5, 8", "0, 2.99, 3.01"})
  void leavesRoomBeyondScarceValuesThatLieApart(float gap, double least, double most) {
    Distribution seen = new Distribution();
    for (int i = 0; i < 10; i++) {
      seen.add(tensor(3 - i * gap));
    }
    Quantization range = choose(seen, RangeSearch.Room.TAILS);
    assertThat(range.zeroPoint()).isEqualTo(-128);
    assertThat(255 * range.scale()).isBetween(least, most);
  }

  @ParameterizedTest
  @CsvSource({"9, true", "0, false"})
  void givesACommonValueItsOwnCode(int repeats, boolean held) {
    Distribution seen = new Distribution();
    seen.add(tensor(-3, 4, 1));
    for (int i = 0; i < repeats; i++) {
      seen.add(tensor(1));
    }
    double scale = choose(seen, RangeSearch.Room.NONE).scale();
    assertThat(Math.abs(Math.IEEEremainder(1 / scale, 1)) < 0.1).isEqualTo(held);
  }

  @Test
  void includesZero() {
    assertThat(choose(tensor(5, 6), false, true).zeroPoint()).isEqualTo(-128);
    assertThat(choose(tensor(-5, -6), false, true).zeroPoint()).isEqualTo(127);
    assertThat(choose(tensor(5, 6), true, true).zeroPoint()).isZero();
  }

  @Test
  void holdsATensorOfZeros() {
    assertThat(squaredError(tensor(0, 0), choose(tensor(0, 0), false, true))).isZero();
  }
}
