package dev.tosail.ops;

import dev.tosail.internal.kernels.FloatArrays;
import dev.tosail.ir.Tensor;
import java.util.List;

/**
 * Limits values to a range, either end of which may be infinite. The upper limit wins if they
 * cross.
 */
public record Clamp(double low, double high) implements Pointwise {
  /** Changes nothing. */
  public static final Clamp NONE = new Clamp(Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY);

  /** The rectifier. */
  public static final Clamp RELU = new Clamp(0, Double.POSITIVE_INFINITY);

  @Override
  public double at(double x) {
    return Math.min(Math.max(x, low), high);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return Tensor.ofFloats(
        in.get(0).type(),
        FloatArrays.clamp(in.get(0).borrowFloats(), (float) Math.min(low, high), (float) high));
  }
}
