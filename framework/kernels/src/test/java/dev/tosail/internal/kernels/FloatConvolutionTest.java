package dev.tosail.internal.kernels;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class FloatConvolutionTest {
  @Property(seed = "1")
  void matchesTheDefinition(
      @ForAll Random random,
      @ForAll @IntRange(min = 1, max = 3) int groups,
      @ForAll @IntRange(min = 1, max = 5) int groupChannels,
      @ForAll @IntRange(min = 1, max = 14) int groupFilters) {
    check(random, Samples.window(random, groups * groupChannels), groups * groupFilters, groups);
  }

  @Property(seed = "2")
  void depthwiseMatchesTheDefinition(
      @ForAll Random random,
      @ForAll @IntRange(min = 1, max = 9) int channels,
      @ForAll @IntRange(min = 1, max = 7) int multiplier) {
    check(random, Samples.window(random, channels), channels * multiplier, channels);
  }

  @Property(seed = "7", tries = 30)
  void clampsAsAStepOfItsOwnWould(
      @ForAll Random random, @ForAll @IntRange(min = 1, max = 40) int filters) {
    Window2d window = Samples.window(random, 2);
    float[] weights = Samples.gaussians(random, filters * 2 * window.taps(), 0, 1);
    FloatConvolution convolution =
        FloatConvolution.prepare(window, filters, 1, weights, new float[filters]);
    float[] x = Samples.gaussians(random, window.inSize(), 0, 1);
    assertThat(convolution.run(x, 0, 1)).isEqualTo(FloatArrays.clamp(convolution.run(x), 0, 1));
  }

  @Example
  void splitsDeepInputsIntoBands() {
    check(new Random(3), Samples.same(2, 300, 23, 17, 3), 13, 1);
  }

  /** The term that fills the last piece must not be what an earlier piece has left. */
  @Example
  void nanStaysInItsPixelAtAnOddDepthOfSeveralPieces() {
    Random random = new Random(8);
    Window2d window = Samples.same(1, 2049, 1, 40, 1);
    float[] x = Samples.wholeFloats(random, window.inSize());
    for (int lastPixel = 39; lastPixel < x.length; lastPixel += 40) {
      x[lastPixel] = Float.NaN;
    }
    check(random, window, 9, 1, x);
  }

  @Example
  void acceptsAnEmptyBatch() {
    check(new Random(4), Samples.same(0, 3, 5, 4, 3), 7, 1);
  }

  @Property(seed = "5", tries = 50)
  void nanReachesOnlyTheWindowsThatHoldIt(
      @ForAll Random random, @ForAll @IntRange(min = 1, max = 7) int filters) {
    Window2d window = Samples.window(random, 2);
    float[] x = Samples.wholeFloats(random, window.inSize());
    x[random.nextInt(x.length)] = Float.NaN;
    check(random, window, 2 * filters, 2, x);
  }

  @Example
  void concurrentRunsGiveTheSameBits() {
    Random random = new Random(6);
    Window2d window = Samples.same(1, 16, 40, 30, 3);
    FloatConvolution convolution =
        FloatConvolution.prepare(
            window, 20, 1, Samples.gaussians(random, 20 * 16 * 9, 0, 1), new float[20]);
    float[] x = Samples.gaussians(random, window.inSize(), 0, 1);
    float[] alone = convolution.run(x);
    assertThat(IntStream.range(0, 8).parallel().mapToObj(i -> convolution.run(x)).toList())
        .allSatisfy(result -> assertThat(result).isEqualTo(alone));
  }

  @Example
  void refusesWhatDoesNotFitTheWindow() {
    Window2d window = Samples.same(1, 2, 3, 4, 1);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> FloatConvolution.prepare(window, 3, 2, new float[3], new float[3]))
        .withMessageContaining("2 groups");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> FloatConvolution.prepare(window, 3, 1, new float[7], new float[3]))
        .withMessageContaining("weights");
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                FloatConvolution.prepare(window, 3, 1, new float[6], new float[3])
                    .run(new float[25]))
        .withMessageContaining("input");
  }

  private static void check(Random random, Window2d window, int filters, int groups) {
    check(random, window, filters, groups, Samples.wholeFloats(random, window.inSize()));
  }

  private static void check(Random random, Window2d window, int filters, int groups, float[] x) {
    int depth = window.channels() / groups;
    float[] weights = Samples.wholeFloats(random, filters * depth * window.taps());
    float[] bias = Samples.wholeFloats(random, filters);
    float[] expected = new float[window.outSize(filters)];
    for (int i = 0; i < expected.length; i++) {
      expected[i] = bias[i / window.outPixels() % filters];
    }
    Samples.forEachTap(
        window,
        (image, outPixel, tap, inPixel) -> {
          for (int filter = 0; filter < filters; filter++) {
            int first = image * window.channels() + filter / (filters / groups) * depth;
            for (int c = 0; c < depth; c++) {
              expected[(image * filters + filter) * window.outPixels() + outPixel] +=
                  x[(first + c) * window.inPixels() + inPixel]
                      * weights[(filter * depth + c) * window.taps() + tap];
            }
          }
        });
    assertThat(FloatConvolution.prepare(window, filters, groups, weights, bias).run(x))
        .as("%s", window)
        .isEqualTo(expected);
  }
}
