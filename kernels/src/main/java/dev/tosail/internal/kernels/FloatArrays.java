package dev.tosail.internal.kernels;

/** Elementwise arithmetic. Each method returns a new array. */
public final class FloatArrays {
  private FloatArrays() {}

  /** Adds arrays of equal length. */
  public static float[] add(float[] a, float[] b) {
    Sizes.require("the second array", b.length, a.length);
    float[] out = new float[a.length];
    Parallel.forRuns(
        out.length,
        1,
        (from, to) -> {
          for (int i = from; i < to; i++) {
            out[i] = a[i] + b[i];
          }
        });
    return out;
  }

  /** Multiplies arrays of equal length. */
  public static float[] multiply(float[] a, float[] b) {
    Sizes.require("the second array", b.length, a.length);
    float[] out = new float[a.length];
    Parallel.forRuns(
        out.length,
        1,
        (from, to) -> {
          for (int i = from; i < to; i++) {
            out[i] = a[i] * b[i];
          }
        });
    return out;
  }

  /** Raises each value to {@code low}, then lowers it to {@code high}. NaN stays NaN. */
  public static float[] clamp(float[] x, float low, float high) {
    float[] out = new float[x.length];
    Parallel.forRuns(
        out.length,
        1,
        (from, to) -> {
          for (int i = from; i < to; i++) {
            out[i] = Math.min(Math.max(x[i], low), high);
          }
        });
    return out;
  }
}
