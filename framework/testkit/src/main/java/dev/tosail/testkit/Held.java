package dev.tosail.testkit;

import dev.tosail.ir.DType;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.TensorType;
import java.util.function.Predicate;

/** How a tensor must be held, such as {@code Held.as(INT8).symmetric().perChannel()}. Immutable. */
public final class Held {
  /** Not as codes: as floats, or as plain integers. */
  public static final Held UNQUANTIZED = new Held("unquantized", type -> !type.isQuantized());

  private static final double SCALE_PRECISION = 1e-6;

  private final String description;
  private final Predicate<TensorType> test;

  private Held(String description, Predicate<TensorType> test) {
    this.description = description;
    this.test = test;
  }

  /** As codes of an element kind. */
  public static Held as(DType codes) {
    return new Held("quantized to " + codes, type -> type.isQuantized() && type.dtype() == codes);
  }

  /** With the zero point 0. */
  public Held symmetric() {
    return zeroPoint(0);
  }

  /** With a zero point. */
  public Held zeroPoint(int code) {
    return and("zero point " + code, quantization -> quantization.zeroPoint() == code);
  }

  /** With one scale, which is this one to float precision. */
  public Held scale(double scale) {
    return and(
        "scale " + scale,
        quantization ->
            quantization.axis().isEmpty()
                && Math.abs(quantization.scale() - scale) <= SCALE_PRECISION * scale);
  }

  /** With a scale for each channel. */
  public Held perChannel() {
    return and("per channel", quantization -> quantization.axis().isPresent());
  }

  /** With one scale. */
  public Held perTensor() {
    return and("per tensor", quantization -> quantization.axis().isEmpty());
  }

  private Held and(String words, Predicate<Quantization> more) {
    return new Held(
        description + ", " + words, test.and(type -> type.quantization().filter(more).isPresent()));
  }

  boolean fits(TensorType type) {
    return test.test(type);
  }

  @Override
  public String toString() {
    return description;
  }
}
