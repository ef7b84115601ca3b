package dev.tosail.internal.kernels;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class CovariancesTest {
  @Property(seed = "1", tries = 30)
  void matchTheDefinition(
      @ForAll Random random,
      @ForAll @IntRange(min = 1, max = 3) int groups,
      @ForAll @IntRange(min = 1, max = 40) int variables,
      @ForAll @IntRange(min = 1, max = 150) int count) {
    float[] series = Samples.gaussians(random, groups * variables * count, 50, 1);
    double[] means =
        IntStream.range(0, groups * variables)
            .mapToDouble(
                row ->
                    IntStream.range(0, count).mapToDouble(i -> series[row * count + i]).sum()
                        / count)
            .toArray();
    float[] expected = new float[groups * variables * variables];
    for (int at = 0; at < expected.length; at++) {
      int one = at / variables;
      int other = one / variables * variables + at % variables;
      double sum = 0;
      for (int i = 0; i < count; i++) {
        sum += (series[one * count + i] - means[one]) * (series[other * count + i] - means[other]);
      }
      expected[at] = (float) (sum / count);
    }
    assertThat(Covariances.of(series, groups, variables, count))
        .containsExactly(expected, within(1e-5f));
  }
}
