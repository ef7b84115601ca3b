package dev.tosail.internal.kernels;

import java.util.Arrays;

/**
 * Exact convolutions of int8 or int16 codes. Results are NHWC sums without bias; padding adds
 * nothing.
 */
public final class IntegerConvolution {
  private IntegerConvolution() {}

  /** Every output channel sums over every input channel. */
  public static long[] dense(
      Window2d window, int outChannels, int[] nhwc, int inputZeroPoint, byte[] weightsOHWI) {
    int depth = Sizes.product(window.taps(), window.channels());
    Sizes.require("the input", nhwc.length, window.inSize());
    Sizes.require("the weights", weightsOHWI.length, Sizes.product(outChannels, depth));
    long[] out = new long[window.outSize(outChannels)];
    Panels panels = new Panels(depth, outChannels, i -> weightsOHWI[i]);
    int pixels = window.outSize(1);
    int block = Math.min(ExactProduct.MAX_ROWS, pixels);
    Parallel.forEach(
        Sizes.ceilDiv(pixels, ExactProduct.MAX_ROWS),
        (long) block * depth * panels.count(),
        () -> {
          ExactProduct product = new ExactProduct(panels);
          int[][] patches = new int[block][depth];
          int[] sources = new int[window.taps()];
          return item -> {
            int first = item * block;
            int count = Math.min(block, pixels - first);
            for (int i = 0; i < count; i++) {
              window.sources(first + i, sources);
              gatherPatch(nhwc, inputZeroPoint, sources, window.channels(), patches[i]);
            }
            product.accumulate(patches, count, out, first);
          };
        });
    return out;
  }

  /** Input channel {@code c} gives the output channels from {@code c * multiplier} on. */
  public static long[] depthwise(
      Window2d window, int multiplier, int[] nhwc, int inputZeroPoint, byte[] weightsHWCM) {
    int channels = window.channels();
    int outChannels = Sizes.product(channels, multiplier);
    Sizes.require("the input", nhwc.length, window.inSize());
    Sizes.require("the weights", weightsHWCM.length, Sizes.product(window.taps(), outChannels));
    long[] out = new long[window.outSize(outChannels)];
    Parallel.forEach(
        window.outSize(1),
        2L * weightsHWCM.length,
        () -> {
          int[] sources = new int[window.taps()];
          return pixel -> {
            window.sources(pixel, sources);
            for (int tap = 0; tap < sources.length; tap++) {
              int from = sources[tap] * channels;
              for (int copy = 0; copy < multiplier && from >= 0; copy++) {
                int weight = tap * outChannels + copy;
                int to = pixel * outChannels + copy;
                for (int c = 0; c < channels; c++) {
                  out[to + c * multiplier] +=
                      (long) (nhwc[from + c] - inputZeroPoint)
                          * weightsHWCM[weight + c * multiplier];
                }
              }
            }
          };
        });
    return out;
  }

  private static void gatherPatch(
      int[] nhwc, int zeroPoint, int[] sources, int channels, int[] patch) {
    for (int tap = 0; tap < sources.length; tap++) {
      int from = sources[tap] * channels;
      int to = tap * channels;
      if (from < 0) {
        Arrays.fill(patch, to, to + channels, 0);
      } else {
        for (int c = 0; c < channels; c++) {
          patch[to + c] = nhwc[from + c] - zeroPoint;
        }
      }
    }
  }
}
