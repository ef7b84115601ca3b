package dev.tosail.internal.fallback;

import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Pointwise;
import java.util.List;

/**
 * A clamp that belongs to the quantize after it, and changes none of its codes. It is no {@link
 * Clamp}, so that it can be told from a layer of the model.
 */
public record Saturate(double low, double high) implements Pointwise {
  /** Rounding a limit to a float must not move it into the range. */
  private static final double MARGIN = 1 + 0x1p-20;

  /** Limits floats to the range of some codes. */
  static Saturate to(TensorType codes) {
    double step = MARGIN * codes.scale();
    return new Saturate(
        (float) Math.max((codes.dtype().min() - codes.zeroPoint()) * step, -Float.MAX_VALUE),
        (float) Math.min((codes.dtype().max() - codes.zeroPoint()) * step, Float.MAX_VALUE));
  }

  @Override
  public double at(double x) {
    return asClamp().at(x);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return asClamp().eval(in);
  }

  Clamp asClamp() {
    return new Clamp(low, high);
  }
}
