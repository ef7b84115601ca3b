package dev.tosail.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The layer is large enough that binding it transforms its weights. */
class ConvolutionTest {
  private static final Convolution LAYER = new Convolution(Window.of(3, 3), 1);

  private final Random random = new Random(1);
  private final Tensor weights = gaussians(0.05f, 32, 32, 3, 3);
  private final Tensor bias = gaussians(1, 32);
  private final Tensor input = gaussians(1, 1, 32, 16, 16);

  private Tensor gaussians(float deviation, int... dims) {
    TensorType type = TensorType.of(DType.FLOAT32, dims);
    float[] values = new float[type.shape().size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = deviation * (float) random.nextGaussian();
    }
    return Tensor.ofFloats(type, values);
  }

  private float[] bound(Tensor x) {
    return LAYER.bind(x.type(), weights, bias).apply(x).floats();
  }

  private float[] evaluated(Tensor x) {
    return LAYER.eval(List.of(x, weights, bias)).floats();
  }

  @Test
  void differsOnlyInItsRoundingWhenItIsBound() {
    assertThat(bound(input))
        .isNotEqualTo(evaluated(input))
        .containsExactly(evaluated(input), within(2e-5f));
  }

  @ParameterizedTest
  @ValueSource(floats = {Float.NaN, Float.NEGATIVE_INFINITY, -1e9f})
  void keepsAWildValueWithinTheWindowsThatSeeIt(float wild) {
    float[] values = input.floats();
    values[5 * 16 + 5] = wild;
    Tensor x = Tensor.ofFloats(input.type(), values);
    assertThat(bound(x)).isEqualTo(evaluated(x));
  }
}
