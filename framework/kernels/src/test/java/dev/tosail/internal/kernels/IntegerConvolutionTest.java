package dev.tosail.internal.kernels;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class IntegerConvolutionTest {
  @Property(seed = "1", tries = 100)
  void denseMatchesTheDefinition(
      @ForAll Random random,
      @ForAll @IntRange(min = 1, max = 60) int channels,
      @ForAll @IntRange(min = 1, max = 35) int filters,
      @ForAll boolean wide) {
    Window2d window = Samples.window(random, channels);
    int limit = wide ? 32768 : 128;
    int[] x = random.ints(window.inSize(), -limit, limit).toArray();
    int zeroPoint = random.nextInt(-limit, limit);
    byte[] weights = new byte[filters * window.taps() * channels];
    random.nextBytes(weights);
    long[] expected = new long[window.outSize(filters)];
    Samples.forEachTap(
        window,
        (image, outPixel, tap, inPixel) -> {
          for (int o = 0; o < filters; o++) {
            for (int c = 0; c < channels; c++) {
              long value = x[(image * window.inPixels() + inPixel) * channels + c];
              expected[(image * window.outPixels() + outPixel) * filters + o] +=
                  (value - zeroPoint) * weights[(o * window.taps() + tap) * channels + c];
            }
          }
        });
    assertThat(IntegerConvolution.dense(window, filters, x, zeroPoint, weights))
        .as("%s", window)
        .isEqualTo(expected);
  }

  /** Odd products of the greatest size are the first that a float would round. */
  @Example
  void denseIsExactAtTheExtremes() {
    for (int depth : new int[] {511, 512, 513, 1024, 70_001}) {
      for (int limit : new int[] {128, 32768}) {
        int[] x = new int[depth];
        byte[] weights = new byte[depth];
        Arrays.fill(x, -limit);
        Arrays.fill(weights, (byte) 127);
        assertThat(
                IntegerConvolution.dense(Samples.same(1, depth, 1, 1, 1), 1, x, limit - 1, weights))
            .containsExactly((1 - 2L * limit) * 127 * depth);
      }
    }
  }

  @Property(seed = "2")
  void depthwiseMatchesTheDefinition(
      @ForAll Random random,
      @ForAll @IntRange(min = 1, max = 9) int channels,
      @ForAll @IntRange(min = 1, max = 4) int multiplier,
      @ForAll boolean wide) {
    Window2d window = Samples.window(random, channels);
    int filters = channels * multiplier;
    int limit = wide ? 32768 : 128;
    int[] x = random.ints(window.inSize(), -limit, limit).toArray();
    int zeroPoint = random.nextInt(-limit, limit);
    byte[] weights = new byte[window.taps() * filters];
    random.nextBytes(weights);
    long[] expected = new long[window.outSize(filters)];
    Samples.forEachTap(
        window,
        (image, outPixel, tap, inPixel) -> {
          for (int o = 0; o < filters; o++) {
            long value = x[(image * window.inPixels() + inPixel) * channels + o / multiplier];
            expected[(image * window.outPixels() + outPixel) * filters + o] +=
                (value - zeroPoint) * weights[tap * filters + o];
          }
        });
    assertThat(IntegerConvolution.depthwise(window, multiplier, x, zeroPoint, weights))
        .as("%s", window)
        .isEqualTo(expected);
  }
}
