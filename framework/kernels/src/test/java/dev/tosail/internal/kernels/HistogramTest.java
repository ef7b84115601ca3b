package dev.tosail.internal.kernels;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class HistogramTest {
  private static final float[] SPECIAL = {
    0f,
    -0f,
    Float.NaN,
    Float.POSITIVE_INFINITY,
    Float.NEGATIVE_INFINITY,
    Float.MIN_VALUE,
    -Float.MIN_VALUE
  };

  @Property(seed = "1")
  void countsEachValueInItsBin(@ForAll Random random) {
    check(values(random));
  }

  @Example
  void countsLongArraysWithUnevenParts() {
    float[] values = FloatArrays.clamp(Samples.gaussians(new Random(2), 700_003, 0, 1), 0, 6);
    values[5] = -300;
    values[400_000] = Float.NaN;
    check(values);
  }

  @Example
  void coversTheEndsOfTheFloatRange() {
    check(new float[] {-Float.MAX_VALUE, Float.MAX_VALUE, Float.MIN_VALUE, -1});
    check(new float[] {Float.MIN_VALUE, -Float.MIN_NORMAL, Float.MIN_NORMAL});
  }

  @Property(seed = "3", tries = 100)
  void neitherOrderNorGroupingMatters(@ForAll Random random) {
    List<float[]> arrays = new ArrayList<>();
    for (int i = 0; i < 5; i++) {
      arrays.add(values(random));
    }
    Histogram inOrder = new Histogram();
    arrays.forEach(inOrder::add);

    Collections.shuffle(arrays, random);
    Histogram merged = new Histogram();
    arrays.parallelStream().forEach(array -> merged.add(of(array)));
    float[] joined = new float[0];
    for (float[] array : arrays) {
      joined = Arrays.copyOf(joined, joined.length + array.length);
      System.arraycopy(array, 0, joined, joined.length - array.length, array.length);
    }
    assertThat(State.of(merged)).isEqualTo(State.of(inOrder)).isEqualTo(State.of(of(joined)));
  }

  @Example
  void usesBetweenHalfAndAllOfTheBins() {
    assertThat(of(1).bins()).isEqualTo(2049);
    assertThat(of(Math.nextDown(1f)).bins()).isEqualTo(4096);
    assertThat(of(-1, 3).bins()).isEqualTo(2050);
  }

  @Example
  void zerosCountOnlyForTheRange() {
    assertThat(of(0, 5).min()).isZero();
    assertThat(of(0, 0).isEmpty()).isFalse();
    assertThat(of(0, 0).bins()).isZero();
  }

  @Example
  void isEmptyUntilItSeesAFiniteValue() {
    assertThat(new Histogram().isEmpty()).isTrue();
    assertThat(of().isEmpty()).isTrue();
    assertThat(of(Float.NaN).isEmpty()).isTrue();
    assertThat(of(Float.NaN).sawNonFinite()).isTrue();
  }

  private static void check(float[] values) {
    Histogram histogram = of(values);
    double width = histogram.binWidth();
    long[] expected = new long[histogram.bins()];
    float min = Float.POSITIVE_INFINITY;
    float max = Float.NEGATIVE_INFINITY;
    boolean nonFinite = false;
    for (float value : values) {
      if (!Float.isFinite(value)) {
        nonFinite = true;
        continue;
      }
      min = Math.min(min, value);
      max = Math.max(max, value);
      if (value != 0) {
        double edge = value > 0 ? Math.floor(value / width) : Math.ceil(value / width) - 1;
        expected[(int) (edge - histogram.lowerEdge(0) / width)]++;
      }
    }
    assertThat(State.of(histogram))
        .isEqualTo(
            new State(
                min,
                max,
                nonFinite,
                histogram.lowerEdge(0),
                Math.scalb(1.0, Math.getExponent(width)),
                Arrays.stream(expected).boxed().toList()));
    assertThat(histogram.bins()).isBetween(width > Float.MIN_NORMAL ? 2048 : 0, 4096);
  }

  /** Values of any scale, among them some on edges and some special ones. */
  private static float[] values(Random random) {
    float scale =
        Math.scalb(1f, random.nextBoolean() ? random.nextInt(-4, 4) : random.nextInt(-149, 128));
    float[] values =
        Samples.gaussians(
            random, random.nextInt(2500), random.nextInt(-5, 6) * (double) scale, scale);
    for (int i = 0; i < values.length; i += random.nextInt(1, 50)) {
      values[i] = scale * random.nextInt(-2, 3);
    }
    for (int i = random.nextInt(4); i > 0 && values.length > 0; i--) {
      values[random.nextInt(values.length)] = SPECIAL[random.nextInt(SPECIAL.length)];
    }
    return values;
  }

  private static Histogram of(float... values) {
    Histogram histogram = new Histogram();
    histogram.add(values);
    return histogram;
  }

  private record State(
      float min, float max, boolean nonFinite, double start, double width, List<Long> counts) {
    static State of(Histogram h) {
      return new State(
          h.min(),
          h.max(),
          h.sawNonFinite(),
          h.lowerEdge(0),
          h.binWidth(),
          IntStream.range(0, h.bins()).mapToObj(h::count).toList());
    }
  }
}
