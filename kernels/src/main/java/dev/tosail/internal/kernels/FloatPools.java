package dev.tosail.internal.kernels;

/** Pooling of NCHW images. Padding never counts. */
public final class FloatPools {
  private FloatPools() {}

  /** The largest value in each window; NaN if it holds one. */
  public static float[] max(Window2d window, float[] nchw) {
    return pool(window, nchw, true);
  }

  /** The mean of each window. */
  public static float[] average(Window2d window, float[] nchw) {
    return pool(window, nchw, false);
  }

  private static float[] pool(Window2d window, float[] nchw, boolean max) {
    float[] out = new float[window.batch() * window.channels() * window.outPixels()];
    for (int i = 0; i < out.length; i++) {
      double result = max ? Double.NEGATIVE_INFINITY : 0;
      int count = 0;
      for (int tap = 0; tap < window.taps(); tap++) {
        int source = window.source(i % window.outPixels(), tap);
        if (source >= 0) {
          float value = nchw[i / window.outPixels() * window.inPixels() + source];
          result = max ? Math.max(result, value) : result + value;
          count++;
        }
      }
      out[i] = (float) (max ? result : result / count);
    }
    return out;
  }
}
