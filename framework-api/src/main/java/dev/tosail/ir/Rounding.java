package dev.tosail.ir;

/** Converts between real values and codes, one run of equal scale at a time. */
final class Rounding {
  private Rounding() {}

  static Tensor quantize(Tensor real, TensorType type) {
    Quantization q = type.quantization().orElseThrow();
    float[] values = real.borrowFloats();
    int[] codes = new int[values.length];
    double low = (double) (type.dtype().min() - q.zeroPoint());
    double high = (double) (type.dtype().max() - q.zeroPoint());
    // The runtime multiplies in float32. That is too coarse for biases, which it never quantizes.
    boolean wide = type.dtype().bits() > 16;
    int run = runLength(type);
    for (int start = 0; start < values.length; start += run) {
      double scale = q.scale(start / run % q.scales().size());
      float inverse = 1f / (float) scale;
      for (int i = start; i < start + run; i++) {
        double steps = Math.rint(wide ? values[i] / scale : values[i] * inverse);
        codes[i] = (int) (steps < low ? low : steps > high ? high : steps) + q.zeroPoint();
      }
    }
    return Tensor.ofInts(type, codes);
  }

  static Tensor dequantize(Tensor codes) {
    Quantization q = codes.type().quantization().orElseThrow();
    // Codes are never stored as floats, so this array is a fresh one.
    float[] values = codes.borrowFloats();
    float zeroPoint = (float) q.zeroPoint();
    int run = runLength(codes.type());
    for (int start = 0; start < values.length; start += run) {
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
