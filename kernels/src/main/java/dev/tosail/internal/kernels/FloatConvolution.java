package dev.tosail.internal.kernels;

/** A float convolution, prepared once and run from any number of threads. */
public interface FloatConvolution {
  /** Prepares a convolution with one bias for each output channel. */
  static FloatConvolution prepare(
      Window2d window, int outChannels, int groups, float[] weightsOIHW, float[] bias) {
    int depth = window.channels() / groups;
    int[] sources = new int[window.outPixels() * window.taps()];
    java.util.Arrays.setAll(sources, i -> window.source(i / window.taps(), i % window.taps()));
    return nchw -> {
      float[] out = new float[window.batch() * outChannels * window.outPixels()];
      for (int i = 0; i < out.length; i++) {
        int pixel = i % window.outPixels();
        int o = i / window.outPixels() % outChannels;
        int first =
            i / window.outPixels() / outChannels * window.channels()
                + o / (outChannels / groups) * depth;
        float sum = bias[o];
        for (int tap = 0; tap < window.taps(); tap++) {
          int source = sources[pixel * window.taps() + tap];
          for (int c = 0; source >= 0 && c < depth; c++) {
            sum +=
                nchw[(first + c) * window.inPixels() + source]
                    * weightsOIHW[(o * depth + c) * window.taps() + tap];
          }
        }
        out[i] = sum;
      }
      return out;
    };
  }

  /** Returns the result in NCHW order. */
  float[] run(float[] nchw);
}
