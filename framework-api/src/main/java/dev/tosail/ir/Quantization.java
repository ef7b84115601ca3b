package dev.tosail.ir;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;

import java.util.List;
import java.util.OptionalInt;

/**
 * How integer codes stand for real values: {@code value = (code - zeroPoint) * scale}.
 *
 * @param scales one for the whole tensor, or one for each index of the axis
 * @param zeroPoint the code of 0
 * @param axis the axis along which the scale varies, or empty
 */
public record Quantization(List<Double> scales, int zeroPoint, OptionalInt axis) {
  /** Checks that the scales are positive and finite. */
  public Quantization {
    scales = List.copyOf(scales);
    checkArgument(axis.isPresent() || scales.size() == 1, "several scales need an axis");
    for (double scale : scales) {
      checkArgument(scale > 0 && Double.isFinite(scale), "a scale must be positive and finite");
    }
  }

  /** One scale and zero point for a whole tensor. */
  public static Quantization of(double scale, int zeroPoint) {
    return new Quantization(List.of(scale), zeroPoint, OptionalInt.empty());
  }

  /** A scale for each index of an axis, with zero point 0. */
  public static Quantization perChannel(int axis, List<Double> scales) {
    return new Quantization(scales, 0, OptionalInt.of(axis));
  }

  /** The scale of a tensor that has only one. */
  public double scale() {
    checkState(scales.size() == 1, "the scale varies by channel");
    return scales.get(0);
  }

  /** The scale of a channel, whether or not it varies. */
  public double scale(int channel) {
    return scales.get(axis.isPresent() ? channel : 0);
  }
}
