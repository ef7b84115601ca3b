package dev.tosail.internal.kernels;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class FloatRowsTest {
  @Property(seed = "1", tries = 30)
  void softmaxMatchesTheDefinition(
      @ForAll Random random,
      @ForAll @IntRange(max = 70) int count,
      @ForAll @IntRange(max = 300) int length) {
    float[] x = Samples.gaussians(random, count * length, -500, 3);
    float[] expected = new float[x.length];
    for (int start = 0; start < x.length; start += length) {
      double sum = IntStream.range(start, start + length).mapToDouble(i -> Math.exp(x[i])).sum();
      for (int i = start; i < start + length; i++) {
        expected[i] = (float) (Math.exp(x[i]) / sum);
      }
    }
    FloatRows rows = new FloatRows(count, length);
    float[] terms = rows.exponentials(x);
    rows.divide(terms, rows.sums(terms));
    assertThat(terms).containsExactly(expected, within(3e-7f));
  }

  @Property(seed = "2", tries = 30)
  void normsMatchTheDefinition(
      @ForAll Random random,
      @ForAll @IntRange(min = 2, max = 3000) int length,
      @ForAll boolean centred) {
    float[] x = Samples.gaussians(random, 2 * length, 1000, 1);
    float[] gains = Samples.gaussians(random, length, 0, 1);
    float[] biases = Samples.gaussians(random, length, 0, 1);
    float[] expected = new float[x.length];
    for (int start = 0; start < x.length; start += length) {
      double[] row = IntStream.range(start, start + length).mapToDouble(i -> x[i]).toArray();
      double mean = centred ? Arrays.stream(row).sum() / length : 0;
      double power = Arrays.stream(row).map(v -> (v - mean) * (v - mean)).sum() / length;
      for (int i = 0; i < length; i++) {
        expected[start + i] =
            (float) ((row[i] - mean) / Math.sqrt(power + 1e-5) * gains[i] + biases[i]);
      }
    }
    assertThat(new FloatRows(2, length).normalized(x, centred, 1e-5, 1, gains, biases))
        .containsExactly(expected, within(3e-6f));
  }

  @Example
  void normsKeepASmallDeviationBesideALargeMean() {
    float[] x = {4096, 4096, 4096 + 0x1p-11f};
    float[] ones = {1, 1, 1};
    float low = (float) -Math.sqrt(0.5);
    assertThat(new FloatRows(1, 3).normalized(x, true, 0, 1, ones, new float[3]))
        .containsExactly(new float[] {low, low, -2 * low}, within(1e-6f));
  }

  @Example
  void normsGiveEachChannelItsGainAndBias() {
    float[] x = {1, -1, 1, -1, 3, 3, -3, -3};
    assertThat(
            new FloatRows(2, 4)
                .normalized(x, false, 0, 2, new float[] {1, 2, 3, 4}, new float[] {0, 0, 0, 10}))
        .containsExactly(new float[] {1, -1, 2, -2, 3, 3, 6, 6}, within(1e-6f));
  }
}
