package dev.tosail.internal.kernels;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class MatrixProductsTest {
  @Property(seed = "1", tries = 40)
  void matchTheDefinition(@ForAll Random random, @ForAll boolean wide) {
    MatrixProducts sizes =
        new MatrixProducts(
            random.nextInt(4), random.nextInt(60), random.nextInt(300), random.nextInt(40));
    int limit = wide ? 32768 : 128;
    int[] left =
        random.ints((long) sizes.batches() * sizes.rows() * sizes.depth(), -limit, limit).toArray();
    int[] right =
        random
            .ints((long) sizes.batches() * sizes.depth() * sizes.columns(), -limit, limit)
            .toArray();
    long[] expected = new long[sizes.batches() * sizes.rows() * sizes.columns()];
    for (int i = 0; i < expected.length; i++) {
      int row = i / sizes.columns();
      for (int k = 0; k < sizes.depth(); k++) {
        int at = (row / sizes.rows() * sizes.depth() + k) * sizes.columns() + i % sizes.columns();
        expected[i] += (left[row * sizes.depth() + k] - 5L) * (right[at] + 7);
      }
    }
    assertThat(sizes.of(left, 5, right, -7)).isEqualTo(expected);
    if (!wide) {
      float[] floats = sizes.of(less(left, 5), less(right, -7));
      assertThat(IntStream.range(0, floats.length).mapToLong(i -> (long) floats[i]).toArray())
          .isEqualTo(expected);
    }
  }

  private static float[] less(int[] codes, int zeroPoint) {
    float[] values = new float[codes.length];
    for (int i = 0; i < codes.length; i++) {
      values[i] = (float) (codes[i] - zeroPoint);
    }
    return values;
  }

  /** Odd products of the greatest size are the first that a float would round. */
  @Example
  void areExactAtTheExtremes() {
    for (int depth : new int[] {255, 256, 257, 259, 1001}) {
      int[] codes = new int[depth];
      Arrays.fill(codes, -32768);
      assertThat(new MatrixProducts(1, 1, depth, 1).of(codes, 32767, codes, 32767))
          .containsExactly(65535L * 65535 * depth);
    }
  }
}
