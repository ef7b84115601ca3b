package dev.tosail.internal.tuning;

import com.google.common.math.IntMath;
import dev.tosail.ir.Shape;
import dev.tosail.spi.Target;
import java.math.RoundingMode;
import java.util.stream.IntStream;

/**
 * How long each kind of NPU takes, in cycles of a U55 with 128 multipliers and a U85 with 256. The
 * figures only rank forms against each other, so they serve the other sizes too.
 */
enum Engine {
  U55,
  U85;

  /** The NPU holds and moves channels in groups of this many, be they full or not. */
  static final int LANES = 16;

  /** The longest axis that one operation covers. */
  static final int LONGEST_AXIS = 65536;

  /** A wider stride becomes one operation for each pixel. */
  static final int WIDEST_STRIDE = 3;

  private static final int AXES = 3;
  private static final int CYCLES_TO_START = 100;
  private static final int CYCLES_TO_COPY_LANES = 8;

  static Engine of(Target target) {
    return target.has("u55") ? U55 : U85;
  }

  /** An operation covers three axes, and is repeated for the others. */
  static int operations(Shape shape) {
    return shape.size(0, shape.rank() - AXES);
  }

  static long laneGroups(Shape shape) {
    int last = shape.rank() == 0 ? 1 : Math.max(shape.dim(-1), 1);
    return (long) (shape.size() / last) * groups(last, LANES);
  }

  static long copyCycles(Shape shape) {
    // Pixels are taken in pairs along the width.
    int waste = shape.rank() > 2 && shape.dim(-2) == 1 && shape.dim(-3) > 1 ? 2 : 1;
    return (long) CYCLES_TO_START * operations(shape)
        + laneGroups(shape) * waste * CYCLES_TO_COPY_LANES;
  }

  /**
   * For one pixel of a dense int8 convolution. The multipliers take either 4 taps of a few channels
   * at a time, or one tap of many, and what does not fill them is wasted.
   */
  double cyclesPerPixel(int taps, int inputs, int outputs) {
    int byTaps = groups(taps, 4);
    int steps =
        switch (this) {
          case U55 -> 2 * Math.min(byTaps * groups(inputs, 8), taps * groups(inputs, 32));
          case U85 -> {
            int shallow = byTaps * (inputs <= 8 ? 1 : 2 * groups(inputs, LANES));
            yield inputs <= 32 ? shallow : Math.min(shallow, 2 * taps * groups(inputs, 64));
          }
        };
    return groups(outputs, 8) * Math.max(steps, this == U55 ? 4 : 2);
  }

  /** The least that fetching a window takes, however little is computed from it. */
  double leastCyclesPerPixel() {
    return this == U55 ? 8 : 3;
  }

  static int largestDivisor(int number, int most) {
    return IntStream.rangeClosed(1, most).filter(n -> number % n == 0).max().orElse(1);
  }

  static int groups(int count, int size) {
    return IntMath.divide(count, size, RoundingMode.CEILING);
  }
}
