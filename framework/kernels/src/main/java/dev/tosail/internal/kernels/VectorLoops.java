package dev.tosail.internal.kernels;

import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.GT;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.LT;
import static jdk.incubator.vector.VectorOperators.XOR;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * {@link PlainLoops} on the Vector API. Sums are spelled out as locals because a vector that is
 * stored, or crosses a call that is not inlined, leaves its register for the heap. The JIT knows
 * the class of a vector that a loop carries, or that was just reinterpreted, only from a profile,
 * which may come too late. So such a vector is cast to that class, or is only an argument.
 */
final class VectorLoops implements Loops {
  private static final VectorSpecies<Float> FLOATS =
      FloatVector.SPECIES_PREFERRED.length() > GROUP
          ? FloatVector.SPECIES_512
          : FloatVector.SPECIES_PREFERRED;
  private static final VectorSpecies<Integer> INTS = FLOATS.withLanes(int.class);
  private static final Class<? extends FloatVector> FLOAT_VECTOR =
      FLOATS.vectorType().asSubclass(FloatVector.class);
  private static final Class<? extends IntVector> INT_VECTOR =
      INTS.vectorType().asSubclass(IntVector.class);
  private static final int LANES = FLOATS.length();

  /**
   * Vectors this long come with 32 registers. Six rows would fit AVX2's 16, but JDK 17 often spills
   * them and halves the speed.
   */
  private static final boolean TALL = LANES >= 16;

  private static final int ROWS = TALL ? 8 : 4;

  /** For the rows that a short tile lacks. Any value but a constant would occupy a register. */
  private static final FloatVector UNUSED = FloatVector.zero(FLOATS);

  private static final IntVector LANE_NUMBERS = IntVector.zero(INTS).addIndex(1);

  @Override
  public int tileRows() {
    return ROWS;
  }

  @Override
  public int tileWidth() {
    return 2 * LANES;
  }

  @Override
  public int stripWidth() {
    return 4 * LANES;
  }

  @Override
  public void tile(
      float[] a,
      int aAt,
      float[] b,
      int bAt,
      int terms,
      float[] start,
      int startAt,
      int startStride,
      float[] c,
      int cAt,
      int cStride) {
    FloatVector left0 = FloatVector.fromArray(FLOATS, start, startAt);
    FloatVector right0 = FloatVector.fromArray(FLOATS, start, startAt + LANES);
    FloatVector left1 = FloatVector.fromArray(FLOATS, start, startAt + startStride);
    FloatVector right1 = FloatVector.fromArray(FLOATS, start, startAt + startStride + LANES);
    FloatVector left2 = FloatVector.fromArray(FLOATS, start, startAt + 2 * startStride);
    FloatVector right2 = FloatVector.fromArray(FLOATS, start, startAt + 2 * startStride + LANES);
    FloatVector left3 = FloatVector.fromArray(FLOATS, start, startAt + 3 * startStride);
    FloatVector right3 = FloatVector.fromArray(FLOATS, start, startAt + 3 * startStride + LANES);
    FloatVector left4 =
        TALL ? FloatVector.fromArray(FLOATS, start, startAt + 4 * startStride) : UNUSED;
    FloatVector right4 =
        TALL ? FloatVector.fromArray(FLOATS, start, startAt + 4 * startStride + LANES) : UNUSED;
    FloatVector left5 =
        TALL ? FloatVector.fromArray(FLOATS, start, startAt + 5 * startStride) : UNUSED;
    FloatVector right5 =
        TALL ? FloatVector.fromArray(FLOATS, start, startAt + 5 * startStride + LANES) : UNUSED;
    FloatVector left6 =
        TALL ? FloatVector.fromArray(FLOATS, start, startAt + 6 * startStride) : UNUSED;
    FloatVector right6 =
        TALL ? FloatVector.fromArray(FLOATS, start, startAt + 6 * startStride + LANES) : UNUSED;
    FloatVector left7 =
        TALL ? FloatVector.fromArray(FLOATS, start, startAt + 7 * startStride) : UNUSED;
    FloatVector right7 =
        TALL ? FloatVector.fromArray(FLOATS, start, startAt + 7 * startStride + LANES) : UNUSED;
    // Each turn takes eight factors: one term of a tall tile, or else two. More would spill.
    int end = bAt + terms * 2 * LANES;
    for (int term = aAt, row = bAt; row < end; term += 8, row += 8 / ROWS * 2 * LANES) {
      FloatVector left = FloatVector.fromArray(FLOATS, b, row);
      FloatVector right = FloatVector.fromArray(FLOATS, b, row + LANES);
      FloatVector factor = FloatVector.broadcast(FLOATS, a[term]);
      left0 = factor.fma(left, left0);
      right0 = factor.fma(right, right0);
      factor = FloatVector.broadcast(FLOATS, a[term + 1]);
      left1 = factor.fma(left, left1);
      right1 = factor.fma(right, right1);
      factor = FloatVector.broadcast(FLOATS, a[term + 2]);
      left2 = factor.fma(left, left2);
      right2 = factor.fma(right, right2);
      factor = FloatVector.broadcast(FLOATS, a[term + 3]);
      left3 = factor.fma(left, left3);
      right3 = factor.fma(right, right3);
      if (TALL) {
        factor = FloatVector.broadcast(FLOATS, a[term + 4]);
        left4 = factor.fma(left, left4);
        right4 = factor.fma(right, right4);
        factor = FloatVector.broadcast(FLOATS, a[term + 5]);
        left5 = factor.fma(left, left5);
        right5 = factor.fma(right, right5);
        factor = FloatVector.broadcast(FLOATS, a[term + 6]);
        left6 = factor.fma(left, left6);
        right6 = factor.fma(right, right6);
        factor = FloatVector.broadcast(FLOATS, a[term + 7]);
        left7 = factor.fma(left, left7);
        right7 = factor.fma(right, right7);
      } else {
        left = FloatVector.fromArray(FLOATS, b, row + 2 * LANES);
        right = FloatVector.fromArray(FLOATS, b, row + 3 * LANES);
        factor = FloatVector.broadcast(FLOATS, a[term + 4]);
        left0 = factor.fma(left, left0);
        right0 = factor.fma(right, right0);
        factor = FloatVector.broadcast(FLOATS, a[term + 5]);
        left1 = factor.fma(left, left1);
        right1 = factor.fma(right, right1);
        factor = FloatVector.broadcast(FLOATS, a[term + 6]);
        left2 = factor.fma(left, left2);
        right2 = factor.fma(right, right2);
        factor = FloatVector.broadcast(FLOATS, a[term + 7]);
        left3 = factor.fma(left, left3);
        right3 = factor.fma(right, right3);
      }
    }
    FLOAT_VECTOR.cast(left0).intoArray(c, cAt);
    FLOAT_VECTOR.cast(right0).intoArray(c, cAt + LANES);
    FLOAT_VECTOR.cast(left1).intoArray(c, cAt + cStride);
    FLOAT_VECTOR.cast(right1).intoArray(c, cAt + cStride + LANES);
    FLOAT_VECTOR.cast(left2).intoArray(c, cAt + 2 * cStride);
    FLOAT_VECTOR.cast(right2).intoArray(c, cAt + 2 * cStride + LANES);
    FLOAT_VECTOR.cast(left3).intoArray(c, cAt + 3 * cStride);
    FLOAT_VECTOR.cast(right3).intoArray(c, cAt + 3 * cStride + LANES);
    if (TALL) {
      FLOAT_VECTOR.cast(left4).intoArray(c, cAt + 4 * cStride);
      FLOAT_VECTOR.cast(right4).intoArray(c, cAt + 4 * cStride + LANES);
      FLOAT_VECTOR.cast(left5).intoArray(c, cAt + 5 * cStride);
      FLOAT_VECTOR.cast(right5).intoArray(c, cAt + 5 * cStride + LANES);
      FLOAT_VECTOR.cast(left6).intoArray(c, cAt + 6 * cStride);
      FLOAT_VECTOR.cast(right6).intoArray(c, cAt + 6 * cStride + LANES);
      FLOAT_VECTOR.cast(left7).intoArray(c, cAt + 7 * cStride);
      FLOAT_VECTOR.cast(right7).intoArray(c, cAt + 7 * cStride + LANES);
    }
  }

  @Override
  public void gather(float[] b, int bAt, int[] offsets, float[] panel) {
    for (int k = 0; k < offsets.length; k++) {
      int row = bAt + offsets[k];
      FLOAT_VECTOR.cast(FloatVector.fromArray(FLOATS, b, row)).intoArray(panel, 2 * LANES * k);
      FLOAT_VECTOR
          .cast(FloatVector.fromArray(FLOATS, b, row + LANES))
          .intoArray(panel, 2 * LANES * k + LANES);
    }
  }

  @Override
  public void strip(
      float[] a, int aAt, float[] b, int bAt, int[] offsets, float start, float[] c, int cAt) {
    FloatVector sum0 = FloatVector.broadcast(FLOATS, start);
    FloatVector sum1 = sum0;
    FloatVector sum2 = sum0;
    FloatVector sum3 = sum0;
    for (int k = 0; k < offsets.length; k++) {
      int row = bAt + offsets[k];
      FloatVector factor = FloatVector.broadcast(FLOATS, a[aAt + k]);
      sum0 = factor.fma(FloatVector.fromArray(FLOATS, b, row), sum0);
      sum1 = factor.fma(FloatVector.fromArray(FLOATS, b, row + LANES), sum1);
      sum2 = factor.fma(FloatVector.fromArray(FLOATS, b, row + 2 * LANES), sum2);
      sum3 = factor.fma(FloatVector.fromArray(FLOATS, b, row + 3 * LANES), sum3);
    }
    FLOAT_VECTOR.cast(sum0).intoArray(c, cAt);
    FLOAT_VECTOR.cast(sum1).intoArray(c, cAt + LANES);
    FLOAT_VECTOR.cast(sum2).intoArray(c, cAt + 2 * LANES);
    FLOAT_VECTOR.cast(sum3).intoArray(c, cAt + 3 * LANES);
  }

  @Override
  public void maxStrip(float[] b, int bAt, int[] offsets, float[] c, int cAt) {
    for (int lane = 0; lane < stripWidth(); lane += LANES) {
      FloatVector max = FloatVector.broadcast(FLOATS, Float.NEGATIVE_INFINITY);
      for (int offset : offsets) {
        max = FloatVector.fromArray(FLOATS, b, bAt + offset + lane).max(max);
      }
      FLOAT_VECTOR.cast(max).intoArray(c, cAt + lane);
    }
  }

  @Override
  public void extremes(float[] values, int at, int length, int[] lows, int[] highs) {
    IntVector low = IntVector.fromArray(INTS, lows, 0);
    IntVector high = IntVector.fromArray(INTS, highs, 0);
    for (int i = at; i < at + length; i += LANES) {
      FloatVector value = FLOAT_VECTOR.cast(FloatVector.fromArray(FLOATS, values, i));
      IntVector bits = INT_VECTOR.cast(value.reinterpretAsInts());
      IntVector rank = bits.lanewise(XOR, bits.lanewise(ASHR, 31).lanewise(LSHR, 1));
      low = rank.min(low);
      high = rank.max(high);
    }
    INT_VECTOR.cast(low).intoArray(lows, 0);
    INT_VECTOR.cast(high).intoArray(highs, 0);
  }

  @Override
  public void moments(float[] values, int at, int length, float centre, float[] sums) {
    for (int lane = 0; lane < GROUP; lane += LANES) {
      FloatVector sum = FloatVector.zero(FLOATS);
      FloatVector squares = sum;
      for (int i = at + lane; i < at + length; i += GROUP) {
        FloatVector term = FloatVector.fromArray(FLOATS, values, i).sub(centre);
        sum = term.add(sum);
        squares = term.fma(term, squares);
      }
      FLOAT_VECTOR.cast(sum).intoArray(sums, lane);
      FLOAT_VECTOR.cast(squares).intoArray(sums, GROUP + lane);
    }
  }

  @Override
  public void binSlots(
      float[] values, int at, int length, int widthExponent, int origin, int[] slots) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector value = FLOAT_VECTOR.cast(FloatVector.fromArray(FLOATS, values, at + i));
      IntVector bits = INT_VECTOR.cast(value.reinterpretAsInts());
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
  }

  @Override
  public void oddPolynomial(
      float[] coefficients, float limit, float[] x, int at, int length, float[] y) {
    FloatVector most = FloatVector.broadcast(FLOATS, limit);
    for (int i = at; i < at + length; i += LANES) {
      FloatVector value = FloatVector.fromArray(FLOATS, x, i);
      FloatVector square = value.mul(value);
      square = square.blend(most, square.compare(GT, most));
      FloatVector sum = FloatVector.broadcast(FLOATS, coefficients[0]);
      for (int k = 1; k < coefficients.length; k++) {
        sum = square.fma(sum, FloatVector.broadcast(FLOATS, coefficients[k]));
      }
      FLOAT_VECTOR.cast(value.mul(sum)).intoArray(y, i);
    }
  }

  @Override
  public void exp(float[] values, int at, int length) {
    FloatVector lowest = FloatVector.broadcast(FLOATS, Exponential.LOWEST);
    FloatVector highest = FloatVector.broadcast(FLOATS, Exponential.HIGHEST);
    for (int i = at; i < at + length; i += LANES) {
      FloatVector x = FloatVector.fromArray(FLOATS, values, i);
      x = x.blend(lowest, x.compare(LT, lowest)).blend(highest, x.compare(GT, highest));
      FloatVector shifted = x.mul(Exponential.LOG2_E).add(Exponential.WHOLE);
      FloatVector n = shifted.sub(Exponential.WHOLE);
      FloatVector rest = x.sub(n.mul(Exponential.LN2_HIGH)).sub(n.mul(Exponential.LN2_LOW));
      FloatVector square = rest.mul(rest);
      FloatVector tail =
          rest.mul(Exponential.C7)
              .add(Exponential.C6)
              .mul(square)
              .add(rest.mul(Exponential.C5).add(Exponential.C4))
              .mul(square)
              .add(rest.mul(Exponential.C3).add(Exponential.C2));
      IntVector fields =
          IntVector.broadcast(INTS, Exponential.TO_FIELDS)
              .add(FLOAT_VECTOR.cast(shifted).reinterpretAsInts());
      IntVector half = fields.lanewise(ASHR, 1);
      IntVector first = INT_VECTOR.cast(half.lanewise(LSHL, Exponential.FRACTION_BITS));
      IntVector second =
          INT_VECTOR.cast(fields.sub(half).lanewise(LSHL, Exponential.FRACTION_BITS));
      FloatVector power =
          tail.mul(square)
              .add(rest)
              .add(1)
              .mul(first.reinterpretAsFloats())
              .mul(second.reinterpretAsFloats());
      FLOAT_VECTOR.cast(power).intoArray(values, i);
    }
  }
}
