package dev.tosail.internal.kernels;

/**
 * Exact convolutions of int8 or int16 codes. Results are NHWC sums without bias; padding adds
 * nothing.
 */
public final class IntegerConvolution {
  private IntegerConvolution() {}

  /** Every output channel sums over every input channel. */
  public static long[] dense(
      Window2d window, int outChannels, int[] nhwc, int inputZeroPoint, byte[] weightsOHWI) {
    int channels = window.channels();
    long[] out = new long[window.batch() * window.outPixels() * outChannels];
    for (int p = 0; p < window.batch() * window.outPixels(); p++) {
      for (int tap = 0; tap < window.taps(); tap++) {
        int source = window.source(p % window.outPixels(), tap);
        int from = (p / window.outPixels() * window.inPixels() + source) * channels;
        for (int o = 0; source >= 0 && o < outChannels; o++) {
          int weights = (o * window.taps() + tap) * channels;
          long sum = 0;
          for (int c = 0; c < channels; c++) {
            sum += (long) (nhwc[from + c] - inputZeroPoint) * weightsOHWI[weights + c];
          }
          out[p * outChannels + o] += sum;
        }
      }
    }
    return out;
  }

  /** Input channel {@code c} gives the output channels from {@code c * multiplier} on. */
  public static long[] depthwise(
      Window2d window, int multiplier, int[] nhwc, int inputZeroPoint, byte[] weightsHWCM) {
    int outChannels = window.channels() * multiplier;
    long[] out = new long[window.batch() * window.outPixels() * outChannels];
    for (int p = 0; p < window.batch() * window.outPixels(); p++) {
      for (int tap = 0; tap < window.taps(); tap++) {
        int source = window.source(p % window.outPixels(), tap);
        int from = (p / window.outPixels() * window.inPixels() + source) * window.channels();
        for (int o = 0; source >= 0 && o < outChannels; o++) {
          out[p * outChannels + o] +=
              (long) (nhwc[from + o / multiplier] - inputZeroPoint)
                  * weightsHWCM[tap * outChannels + o];
        }
      }
    }
    return out;
  }
}
