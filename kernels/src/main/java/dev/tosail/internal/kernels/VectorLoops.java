package dev.tosail.internal.kernels;

import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.MAX;
import static jdk.incubator.vector.VectorOperators.MIN;
import static jdk.incubator.vector.VectorOperators.XOR;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * {@link PlainLoops} on the Vector API. Sums are spelled out as locals because a vector that is
 * stored, or crosses a call that is not inlined, leaves its register for the heap.
 */
final class VectorLoops implements Loops {
  private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
  private static final Loops PLAIN = new PlainLoops();
  private static final int LANES = FLOATS.length();
  private static final IntVector LANE_NUMBERS = IntVector.zero(INTS).addIndex(1);

  @Override
  public int tileWidth() {
    return 2 * LANES;
  }

  @Override
  public int stripWidth() {
    return 4 * LANES;
  }

  @Override
  public void tile(float[] a, float[] b, int bAt, int[] offsets, float[] c, int cAt, int cStride) {
    FloatVector left0 = FloatVector.broadcast(FLOATS, a[0]);
    FloatVector left1 = FloatVector.broadcast(FLOATS, a[1]);
    FloatVector left2 = FloatVector.broadcast(FLOATS, a[2]);
    FloatVector left3 = FloatVector.broadcast(FLOATS, a[3]);
    FloatVector right0 = left0;
    FloatVector right1 = left1;
    FloatVector right2 = left2;
    FloatVector right3 = left3;
    for (int k = 0; k < offsets.length; k++) {
      int column = (k + 1) * TILE_ROWS;
      int row = bAt + offsets[k];
      FloatVector left = FloatVector.fromArray(FLOATS, b, row);
      FloatVector right = FloatVector.fromArray(FLOATS, b, row + LANES);
      FloatVector factor = FloatVector.broadcast(FLOATS, a[column]);
      left0 = factor.fma(left, left0);
      right0 = factor.fma(right, right0);
      factor = FloatVector.broadcast(FLOATS, a[column + 1]);
      left1 = factor.fma(left, left1);
      right1 = factor.fma(right, right1);
      factor = FloatVector.broadcast(FLOATS, a[column + 2]);
      left2 = factor.fma(left, left2);
      right2 = factor.fma(right, right2);
      factor = FloatVector.broadcast(FLOATS, a[column + 3]);
      left3 = factor.fma(left, left3);
      right3 = factor.fma(right, right3);
    }
    left0.intoArray(c, cAt);
    right0.intoArray(c, cAt + LANES);
    left1.intoArray(c, cAt + cStride);
    right1.intoArray(c, cAt + cStride + LANES);
    left2.intoArray(c, cAt + 2 * cStride);
    right2.intoArray(c, cAt + 2 * cStride + LANES);
    left3.intoArray(c, cAt + 3 * cStride);
    right3.intoArray(c, cAt + 3 * cStride + LANES);
  }

  @Override
  public void strip(float[] a, float[] b, int bAt, int[] offsets, float[] c, int cAt) {
    FloatVector sum0 = FloatVector.broadcast(FLOATS, a[0]);
    FloatVector sum1 = sum0;
    FloatVector sum2 = sum0;
    FloatVector sum3 = sum0;
    for (int k = 0; k < offsets.length; k++) {
      int row = bAt + offsets[k];
      FloatVector factor = FloatVector.broadcast(FLOATS, a[k + 1]);
      sum0 = factor.fma(FloatVector.fromArray(FLOATS, b, row), sum0);
      sum1 = factor.fma(FloatVector.fromArray(FLOATS, b, row + LANES), sum1);
      sum2 = factor.fma(FloatVector.fromArray(FLOATS, b, row + 2 * LANES), sum2);
      sum3 = factor.fma(FloatVector.fromArray(FLOATS, b, row + 3 * LANES), sum3);
    }
    sum0.intoArray(c, cAt);
    sum1.intoArray(c, cAt + LANES);
    sum2.intoArray(c, cAt + 2 * LANES);
    sum3.intoArray(c, cAt + 3 * LANES);
  }

  @Override
  public void maxStrip(float[] b, int bAt, int[] offsets, float[] c, int cAt) {
    for (int lane = 0; lane < stripWidth(); lane += LANES) {
      FloatVector max = FloatVector.broadcast(FLOATS, Float.NEGATIVE_INFINITY);
      for (int offset : offsets) {
        max = max.max(FloatVector.fromArray(FLOATS, b, bAt + offset + lane));
      }
      max.intoArray(c, cAt + lane);
    }
  }

  @Override
  public Range range(float[] values, int from, int to) {
    FloatVector min = FloatVector.broadcast(FLOATS, Float.POSITIVE_INFINITY);
    FloatVector max = FloatVector.broadcast(FLOATS, Float.NEGATIVE_INFINITY);
    int end = from + FLOATS.loopBound(to - from);
    for (int i = from; i < end; i += LANES) {
      FloatVector next = FloatVector.fromArray(FLOATS, values, i);
      min = min.min(next);
      max = max.max(next);
    }
    return new Range(min.reduceLanes(MIN), max.reduceLanes(MAX))
        .union(PLAIN.range(values, end, to));
  }

  @Override
  public void binSlots(
      float[] values, int from, int to, int widthExponent, int origin, int[] slots) {
    int whole = FLOATS.loopBound(to - from);
    for (int i = 0; i < whole; i += LANES) {
      IntVector bits = FloatVector.fromArray(FLOATS, values, from + i).reinterpretAsInts();
      IntVector magnitude = bits.and(Integer.MAX_VALUE);
      IntVector shift =
          IntVector.broadcast(INTS, widthExponent + PlainLoops.UNIT_EXPONENT)
              .sub(magnitude.lanewise(LSHR, 23))
              .min(31);
      bits.and(PlainLoops.IMPLIED_BIT - 1)
          .or(PlainLoops.IMPLIED_BIT)
          .lanewise(LSHR, shift)
          .lanewise(XOR, bits.lanewise(ASHR, 31))
          .add(origin)
          .blend(LANE_NUMBERS, magnitude.eq(0))
          .intoArray(slots, i);
    }
    for (int i = whole; i < to - from; i++) {
      slots[i] = PlainLoops.slot(values[from + i], widthExponent, origin, i);
    }
  }
}
