package dev.tosail.ops.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Ints;
import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Computes {@code clip(((x - inputZeroPoint) * multiplier >> shift) + outputZeroPoint)}, rounding
 * once, with ties upwards. There is one multiplier and shift, or a pair for each index of the last
 * axis. Multipliers have 32 bits, or 16 if the input is int48.
 */
public record Rescale(
    DType to,
    List<Integer> multipliers,
    List<Integer> shifts,
    int inputZeroPoint,
    int outputZeroPoint)
    implements CodeOp {
  private static final int LONGEST_SHIFT = 62;

  /** Checks the ranges that TOSA requires. */
  public Rescale {
    multipliers = List.copyOf(multipliers);
    shifts = List.copyOf(shifts);
    checkArgument(
        !shifts.isEmpty() && shifts.size() == multipliers.size(), "each multiplier needs a shift");
    checkArgument(multipliers.stream().allMatch(m -> m >= 0), "a multiplier is negative");
    checkArgument(
        shifts.stream().allMatch(s -> s >= 2 && s <= LONGEST_SHIFT), "a factor is out of range");
    requireZeroPoint(to, outputZeroPoint);
  }

  /** The rescale that comes closest to real factors, none of which may be negative. */
  public static Rescale by(
      List<Double> factors, DType from, int inputZeroPoint, DType to, int outputZeroPoint) {
    int bits = from == DType.INT48 ? 15 : 31;
    List<Integer> multipliers = new ArrayList<>();
    List<Integer> shifts = new ArrayList<>();
    for (double factor : factors) {
      int shift = Math.min(bits - 1 - Math.getExponent(factor), LONGEST_SHIFT);
      long multiplier = Math.round(Math.scalb(factor, shift));
      int carry = (int) (multiplier >> bits);
      multipliers.add((int) (multiplier >> carry));
      shifts.add(shift - carry);
    }
    return new Rescale(to, multipliers, shifts, inputZeroPoint, outputZeroPoint);
  }

  /** The rescale that keeps each code, as far as it fits. */
  public static Rescale exact(DType from, DType to) {
    return by(List.of(1.0), from, 0, to, 0);
  }

  /** Whether the factor varies along the last axis. */
  public boolean isPerChannel() {
    return multipliers.size() > 1;
  }

  /** The real factor of a channel, whether or not it varies. */
  public double factor(int channel) {
    int index = isPerChannel() ? channel : 0;
    return Math.scalb((double) multipliers.get(index), -shifts.get(index));
  }

  @Override
  public TensorType infer(List<TensorType> in) {
    TensorType input = Operands.only(in);
    TensorType result = TensorType.of(to, input.shape());
    Operands.requireOneOf(input, DType.INT8, DType.INT16, DType.INT32, DType.INT48);
    Operands.requireOneOf(result, DType.INT8, DType.INT16, DType.INT32);
    requireZeroPoint(input.dtype(), inputZeroPoint);
    checkArgument(
        !isPerChannel() || input.shape().dim(-1) == multipliers.size(),
        "the factors do not fit the last axis");
    checkArgument(
        input.dtype() != DType.INT48 || multipliers.stream().allMatch(m -> m <= Short.MAX_VALUE),
        "int48 needs 16-bit multipliers");
    return result;
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    int[] multiplier = Ints.toArray(multipliers);
    int[] shift = Ints.toArray(shifts);
    int[] result = new int[in.get(0).shape().size()];
    if (in.get(0).type().dtype() == DType.INT48) {
      rescale(in.get(0).longs(), multiplier, shift, result);
    } else {
      rescale(in.get(0).borrowInts(), multiplier, shift, result);
    }
    return Tensor.ofInts(TensorType.of(to, in.get(0).shape()), result);
  }

  private void rescale(int[] values, int[] multiplier, int[] shift, int[] result) {
    for (int i = 0, c = 0; i < values.length; i++, c = c + 1 == shift.length ? 0 : c + 1) {
      long value = (long) values[i] - inputZeroPoint;
      long limit = 1L << (shift[c] - 1);
      if (value < -limit || value >= limit) {
        throw tooLarge(value, c);
      }
      result[i] = toCode(scale(value, multiplier[c], shift[c]));
    }
  }

  private void rescale(long[] values, int[] multiplier, int[] shift, int[] result) {
    for (int i = 0, c = 0; i < values.length; i++, c = c + 1 == shift.length ? 0 : c + 1) {
      long scaled = scale(values[i], multiplier[c], shift[c]);
      if (scaled != (int) scaled) {
        throw tooLarge(values[i], c);
      }
      result[i] = toCode(scaled);
    }
  }

  private int toCode(long scaled) {
    return (int) Math.max(to.min(), Math.min(to.max(), scaled + outputZeroPoint));
  }

  private ArithmeticException tooLarge(long value, int channel) {
    return new ArithmeticException(value + " is too large to rescale by " + factor(channel));
  }

  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    int last = order.rank() - 1;
    return isPerChannel() && order.positionOf(last) != last
        ? Optional.empty()
        : Reordered.all(this, in, order);
  }

  @Override
  public String tosaName() {
    return "RESCALE";
  }

  static long scale(long value, long multiplier, int shift) {
    return (value * multiplier + (1L << (shift - 1))) >> shift;
  }

  static void requireZeroPoint(DType dtype, int zeroPoint) {
    checkArgument(
        zeroPoint == 0 || (dtype == DType.INT8 && zeroPoint == (byte) zeroPoint),
        "%s cannot have the zero point %s",
        dtype,
        zeroPoint);
  }
}
