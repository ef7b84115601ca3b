package dev.tosail.internal.kernels;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class FloatArraysTest {
  @Example
  void combinesElementsAndLeavesTheOperandsAlone() {
    float[] a = {1, -2, 3};
    float[] b = {4, 5, 0.5f};
    assertThat(FloatArrays.add(a, b)).containsExactly(5, 3, 3.5f);
    assertThat(FloatArrays.multiply(a, b)).containsExactly(4, -10, 1.5f);
    assertThat(FloatArrays.clamp(a, 0, 2)).containsExactly(1, 0, 2);
    assertThat(a).containsExactly(1, -2, 3);
  }

  @Example
  void clampKeepsNanAndPrefersTheUpperBound() {
    assertThat(FloatArrays.clamp(new float[] {Float.NaN, 0, 9}, 5, 2))
        .isEqualTo(new float[] {Float.NaN, 2, 2});
  }

  @Example
  void scalesEachRowAndKeepsTheSignOfZero() {
    assertThat(FloatArrays.scaleRows(new float[] {1, -0f, 3, 0}, 2, -1))
        .isEqualTo(new float[] {2, -0f, -3, -0f});
    float[] x = {1, 2, 3, 4};
    FloatArrays.scaleInPlace(x, 10);
    assertThat(x).containsExactly(10, 20, 30, 40);
  }

  @Example
  void roundsTiesToEvenWithinTheLimits() {
    float[] x = {0.25f, 0.75f, -0.3f, 9, Float.NEGATIVE_INFINITY};
    assertThat(FloatArrays.round(x, 0.5f, -2.7f, 3.2f)).containsExactly(0, 1, -0.5f, 1.5f, -1.5f);
  }

  @Example
  void interpolatesOnlyBetweenEntries() {
    float[] table = {8, 0, 4, Float.POSITIVE_INFINITY};
    float[] x = {-2, -1.5f, 1.5f, 2, Float.NaN};
    assertThat(FloatArrays.interpolate(table, x, 0.5f, -4, 2)).containsExactly(8, 6, 3, 4, 0);
  }

  @Property(seed = "1", tries = 50)
  void findsAnOddValueAnywhere(
      @ForAll Random random, @ForAll @IntRange(min = 2, max = 600) int length) {
    float[] x = Samples.gaussians(random, length, 0, 1);
    int at = 1 + random.nextInt(length - 1);
    x[0] = Float.POSITIVE_INFINITY;
    x[at] = -100;
    assertThat(FloatArrays.hasNaN(x)).isFalse();
    assertThat(FloatArrays.largestMagnitude(x, 1, length)).isEqualTo(100);
    x[at] = Math.copySign(Float.NaN, random.nextFloat() - 0.5f);
    assertThat(FloatArrays.hasNaN(x)).isTrue();
    assertThat(FloatArrays.largestMagnitude(x, 1, length)).isNaN();
  }

  @Example
  void refusesUnequalLengths() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> FloatArrays.add(new float[2], new float[3]));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> FloatArrays.multiply(new float[2], new float[3]));
  }
}
