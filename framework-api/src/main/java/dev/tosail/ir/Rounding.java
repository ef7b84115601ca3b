package dev.tosail.ir;

import com.google.common.primitives.Ints;
import java.util.List;

/** Converts between real values and codes, one run of equal scale at a time. */
final class Rounding {
  private Rounding() {}

  static Tensor quantize(Tensor real, TensorType type) {
    List<Double> scales = type.quantization().orElseThrow().scales();
    float[] values = real.borrowFloats();
    int[] codes = new int[values.length];
    for (int start = 0, run = runLength(type); start < values.length; start += run) {
      round(values, start, start + run, scales.get(start / run % scales.size()), type, codes);
    }
    return Tensor.ofInts(type, codes);
  }

  private static void round(float[] x, int from, int to, double scale, TensorType type, int[] y) {
    int zero = type.zeroPoint();
    int low = Ints.saturatedCast(type.dtype().min() - zero);
    int high = Ints.saturatedCast(type.dtype().max() - zero);
    // The runtime multiplies in float32. That is too coarse for biases, which it never quantizes.
    boolean wide = type.dtype().bits() > 16;
    float inverse = 1f / (float) scale;
    for (int i = from; i < to; i++) {
      int steps = (int) Math.rint(wide ? x[i] / scale : x[i] * inverse);
      y[i] = Math.max(low, Math.min(steps, high)) + zero;
    }
  }

  static Tensor dequantize(Tensor codes) {
    Quantization q = codes.type().quantization().orElseThrow();
    // Codes are never stored as floats, so this array is a fresh one.
    float[] values = codes.borrowFloats();
    float zeroPoint = (float) q.zeroPoint();
    for (int start = 0, run = runLength(codes.type()); start < values.length; start += run) {
      float scale = (float) q.scale(start / run % q.scales().size());
      for (int i = start; i < start + run; i++) {
        values[i] = (values[i] - zeroPoint) * scale;
      }
    }
    return Tensor.ofFloats(codes.type().values(), values);
  }

  private static int runLength(TensorType type) {
    return type.shape()
        .size(type.quantization().orElseThrow().axis().orElse(-1) + 1, type.shape().rank());
  }
}
