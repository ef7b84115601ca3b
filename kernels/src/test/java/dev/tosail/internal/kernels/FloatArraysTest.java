package dev.tosail.internal.kernels;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import net.jqwik.api.Example;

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
  void refusesUnequalLengths() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> FloatArrays.add(new float[2], new float[3]));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> FloatArrays.multiply(new float[2], new float[3]));
  }
}
