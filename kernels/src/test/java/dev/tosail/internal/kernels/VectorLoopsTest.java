package dev.tosail.internal.kernels;

import static dev.tosail.internal.kernels.Loops.TILE_ROWS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Tag;
import net.jqwik.api.constraints.IntRange;

@Tag("vector")
class VectorLoopsTest {
  private static final int WIDTH = 256;

  @Example
  void areChosenWhereTheProcessorSuitsThem() {
    assertThat(Loops.BEST).isInstanceOf(Platform.HAS_FMA ? VectorLoops.class : PlainLoops.class);
  }

  @Property(seed = "1", tries = 30)
  void roundLikeThePlainLoops(@ForAll Random random, @ForAll @IntRange(max = 40) int depth) {
    float[] a = operand(random, (1 + depth) * TILE_ROWS);
    float[] b = operand(random, 2 * WIDTH);
    int[] offsets = random.ints(depth, 0, WIDTH).toArray();
    assertThat(tilesAndStrips(new VectorLoops(), a, b, offsets))
        .isEqualTo(tilesAndStrips(new PlainLoops(), a, b, offsets));
  }

  /** Without a fused multiply-add, the two agree only where nothing is rounded. */
  private static float[] operand(Random random, int length) {
    return Platform.HAS_FMA
        ? Samples.gaussians(random, length, 0, 1)
        : Samples.wholeFloats(random, length);
  }

  private static float[] tilesAndStrips(Loops loops, float[] a, float[] b, int[] offsets) {
    float[] c = new float[(TILE_ROWS + 1) * WIDTH];
    for (int at = 0; at < WIDTH; at += loops.tileWidth()) {
      loops.tile(a, b, at, offsets, c, at, WIDTH);
    }
    for (int at = 0; at < WIDTH; at += loops.stripWidth()) {
      loops.strip(a, b, at, offsets, c, TILE_ROWS * WIDTH + at);
    }
    return c;
  }
}
