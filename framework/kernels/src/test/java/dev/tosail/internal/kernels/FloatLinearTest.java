package dev.tosail.internal.kernels;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class FloatLinearTest {
  @Property(seed = "1")
  void matchesTheDefinition(
      @ForAll Random random,
      @ForAll @IntRange(max = 210) int rows,
      @ForAll @IntRange(max = 300) int inFeatures,
      @ForAll @IntRange(max = 70) int outFeatures) {
    float[] x = Samples.wholeFloats(random, rows * inFeatures);
    float[] weights = Samples.wholeFloats(random, outFeatures * inFeatures);
    float[] bias = Samples.wholeFloats(random, outFeatures);
    float[] expected = new float[rows * outFeatures];
    for (int row = 0; row < rows; row++) {
      for (int o = 0; o < outFeatures; o++) {
        float sum = bias[o];
        for (int k = 0; k < inFeatures; k++) {
          sum += x[row * inFeatures + k] * weights[o * inFeatures + k];
        }
        expected[row * outFeatures + o] = sum;
      }
    }
    assertThat(FloatLinear.prepare(inFeatures, outFeatures, weights, bias).run(x, rows))
        .isEqualTo(expected);
  }
}
