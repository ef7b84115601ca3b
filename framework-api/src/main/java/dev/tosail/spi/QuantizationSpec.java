package dev.tosail.spi;

import dev.tosail.ir.DType;
import dev.tosail.ir.Quantization;
import java.util.OptionalInt;

/** How the scale and zero point of one tensor are chosen. */
public sealed interface QuantizationSpec {
  /** Not quantized, like an index. */
  QuantizationSpec NONE = new None();

  /** Not quantized. */
  record None() implements QuantizationSpec {}

  /**
   * From the values seen in calibration. An operand that has this element kind already is taken as
   * it is.
   *
   * @param dtype the kind of the codes
   * @param symmetric whether the zero point must be 0
   * @param mayClip whether rare extremes may be cut off, to resolve the rest more finely
   */
  record Observed(DType dtype, boolean symmetric, boolean mayClip) implements QuantizationSpec {
    /** For a reader to which the extremes matter most. */
    public Observed unclipped() {
      return new Observed(dtype, symmetric, false);
    }
  }

  /**
   * Symmetric, from a constant's own values: for each index of an axis, or for the whole tensor.
   */
  record Weights(DType dtype, OptionalInt axis) implements QuantizationSpec {}

  /** An int32 constant, at the product of the scales of two other operands, given by index. */
  record Bias(int input, int weights) implements QuantizationSpec {}

  /** Known beforehand. */
  record Fixed(DType dtype, Quantization quantization) implements QuantizationSpec {}

  /**
   * For an operand: the same as the node's result, so that codes pass through unchanged.
   *
   * @param saturating whether the node treats all values beyond its result's range alike, as a
   *     clamp does, so that they need no codes
   */
  record Shared(boolean saturating) implements QuantizationSpec {}
}
