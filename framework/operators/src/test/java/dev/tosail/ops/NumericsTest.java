package dev.tosail.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tosail.ir.DType;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NumericsTest {
  private static final TensorType FLOATS = TensorType.of(DType.FLOAT32, 600);
  private static final Tensor RAMP = Tensor.ofInts(FLOATS, IntStream.range(-300, 300).toArray());

  @ParameterizedTest
  @CsvSource({"-Infinity, Infinity", "-20.3, 50.1", "250, 280", "9, 3"})
  void roundsAsAClampAndAQuantizerWould(double low, double high) {
    Clamp limits = new Clamp(low, high);
    TensorType codes = FLOATS.quantized(DType.INT8, Quantization.of(1.25, -7));
    assertThat(Numerics.rounded(RAMP, limits, codes).floats())
        .containsExactly(
            limits.eval(List.of(RAMP)).quantize(codes).dequantize().floats(), within(0f));
  }

  @Test
  void onlyATableOfInt16CutsCorners() {
    Clamp bend = new Clamp(64, Double.POSITIVE_INFINITY);
    Tensor x = Tensor.ofFloats(TensorType.of(DType.FLOAT32, 2), 0, 64);
    Quantization unit = Quantization.of(1, 0);
    assertThat(Numerics.lookedUp(bend, x, x.type().quantized(DType.INT8, unit)).floats())
        .containsExactly(64, 64);
    assertThat(Numerics.lookedUp(bend, x, x.type().quantized(DType.INT16, unit)).floats())
        .containsExactly(64, 96);
  }

  @Test
  void measuresEachRunApart() {
    assertThat(Numerics.largestMagnitudes(RAMP, 200)).containsExactly(300, 100, 299);
  }
}
