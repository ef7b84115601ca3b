package dev.tosail.internal.kernels;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class FloatPoolsTest {
  @Property(seed = "1")
  void maxMatchesTheDefinition(
      @ForAll Random random, @ForAll @IntRange(min = 1, max = 5) int channels) {
    Window2d window = Samples.window(random, channels);
    // Mostly negative, so that padding with zeros would show.
    float[] x = Samples.gaussians(random, window.inSize(), -2, 1);
    x[random.nextInt(x.length)] = Float.NaN;
    float[] expected = new float[window.outSize(channels)];
    Arrays.fill(expected, Float.NEGATIVE_INFINITY);
    Samples.forEachTap(
        window,
        (image, outPixel, tap, inPixel) -> {
          for (int c = image * channels; c < (image + 1) * channels; c++) {
            int to = c * window.outPixels() + outPixel;
            expected[to] = Math.max(expected[to], x[c * window.inPixels() + inPixel]);
          }
        });
    assertThat(FloatPools.max(window, x)).as("%s", window).isEqualTo(expected);
  }

  @Property(seed = "2")
  void averageMatchesTheDefinition(
      @ForAll Random random, @ForAll @IntRange(min = 1, max = 5) int channels) {
    Window2d window = Samples.window(random, channels);
    float[] x = Samples.wholeFloats(random, window.inSize());
    float[] expected = new float[window.outSize(channels)];
    float[] counts = new float[expected.length];
    Samples.forEachTap(
        window,
        (image, outPixel, tap, inPixel) -> {
          for (int c = image * channels; c < (image + 1) * channels; c++) {
            expected[c * window.outPixels() + outPixel] += x[c * window.inPixels() + inPixel];
            counts[c * window.outPixels() + outPixel]++;
          }
        });
    for (int i = 0; i < expected.length; i++) {
      expected[i] /= counts[i];
    }
    assertThat(FloatPools.average(window, x)).as("%s", window).isEqualTo(expected);
  }

  @Example
  void averageOfALargeImageDoesNotDrift() {
    float[] x = new float[500 * 400];
    Arrays.fill(x, 0.1f);
    assertThat(
            FloatPools.average(new Window2d(1, 1, 500, 400, 500, 400, 1, 1, 1, 1, 0, 0, 1, 1), x))
        .containsExactly(0.1f);
  }
}
