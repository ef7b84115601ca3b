package dev.tosail.internal.kernels;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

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
