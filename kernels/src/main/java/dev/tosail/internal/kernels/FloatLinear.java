package dev.tosail.internal.kernels;

/** A fully connected float layer, prepared once and run from any number of threads. */
public interface FloatLinear {
  /** Prepares a layer with one bias for each output feature. */
  static FloatLinear prepare(
      int inFeatures, int outFeatures, float[] weightsOutByIn, float[] bias) {
    return (x, rows) -> {
      float[] out = new float[rows * outFeatures];
      for (int i = 0; i < out.length; i++) {
        int o = i % outFeatures;
        int row = i / outFeatures;
        float sum = bias[o];
        for (int k = 0; k < inFeatures; k++) {
          sum += x[row * inFeatures + k] * weightsOutByIn[o * inFeatures + k];
        }
        out[i] = sum;
      }
      return out;
    };
  }

  /** Maps each row of input features to a row of output features. */
  float[] run(float[] x, int rows);
}
