package dev.tosail.internal.kernels;

import java.util.Arrays;

/**
 * A float convolution with three rows of taps, in half the products: Winograd's F(4, 3) down the
 * columns. Six rows of input are mixed into six others, each of those is convolved with one mix of
 * the kernel's rows, and the six results are mixed into four rows of output.
 *
 * <p>The weights take twice the memory, and rounding errors are a few times those of a {@link
 * FloatConvolution}.
 */
public final class WinogradConvolution {
  private static final int TAPS = 3;
  private static final int OUTPUTS = 4;
  private static final int POINTS = OUTPUTS + TAPS - 1;

  /** With fewer, the mixing costs most of what it saves. */
  private static final int LEAST_CHANNELS = 32;

  /** With fewer, reading the weights takes longer than the products. */
  private static final int LEAST_PIXELS = 100;

  /** Far above any activation, and below the values that models fill masks with. */
  private static final float LARGEST_INPUT = 1e8f;

  // The three mixes, a row for each result, for the points 0, 1, -1, 2, -2 and infinity.
  private static final float[][] OF_INPUTS = {
    {4, 0, -5, 0, 1, 0},
    {0, -4, -4, 1, 1, 0},
    {0, 4, -4, -1, 1, 0},
    {0, -2, -1, 2, 1, 0},
    {0, 2, -1, -2, 1, 0},
    {0, 4, 0, -5, 0, 1}
  };
  private static final float[][] OF_TAPS = {
    {1f / 4, 0, 0},
    {-1f / 6, -1f / 6, -1f / 6},
    {-1f / 6, 1f / 6, -1f / 6},
    {1f / 24, 1f / 12, 1f / 6},
    {1f / 24, -1f / 12, 1f / 6},
    {0, 0, 1}
  };
  private static final float[][] OF_PRODUCTS = {
    {1, 1, 1, 1, 1, 0},
    {0, 1, -1, 2, -2, 0},
    {0, 1, 1, 4, 4, 0},
    {0, 1, -1, 8, -8, 1}
  };

  private static final int STRIP = Loops.BEST.stripWidth();

  private final Window2d window;
  private final float[] bias;
  private final int blockFilters;
  private final int blocks;

  /** Each of their rows of results stands for four rows of output. */
  private final Bands bands;

  /** The floats from one channel of a mixed input to the next. */
  private final int mixedSize;

  /** Where the six rows of each channel lie in a band's input. */
  private final int[][] inputRows;

  /** Where the six results of a filter lie among the products. */
  private final int[] productRows = new int[POINTS];

  private final TiledFilters filters;

  /** Whether a convolution of one group has such a kernel, and is large enough to gain. */
  public static boolean suits(Window2d window, int outChannels) {
    return window.kernelHeight() == TAPS
        && window.strideHeight() == 1
        && window.strideWidth() == 1
        && window.dilationHeight() == 1
        && window.outHeight() >= OUTPUTS
        && window.outPixels() >= LEAST_PIXELS
        && Math.min(window.channels(), outChannels) >= LEAST_CHANNELS;
  }

  /** Whether an input is free of NaN and huge values, each of which would spoil four rows. */
  public static boolean takes(float[] nchw) {
    return FloatArrays.largestMagnitude(nchw, 0, nchw.length) <= LARGEST_INPUT;
  }

  /** Prepares one that {@link #suits}. The bias, of each output channel, must not change. */
  public WinogradConvolution(Window2d window, float[] weightsOIHW, float[] bias) {
    Sizes.require(
        "the weights",
        weightsOIHW.length,
        Sizes.product(bias.length, window.channels(), window.taps()));
    this.window = window;
    this.bias = bias;
    blockFilters = Math.min(TiledFilters.BLOCK, Sizes.roundUp(bias.length, Panels.HEIGHT));
    blocks = Sizes.ceilDiv(bias.length, blockFilters);
    bands = new Bands(window.inStepsOfRows(OUTPUTS), window.channels(), Panels.WIDTH);
    mixedSize = Sizes.oddCacheLines(bands.resultSize() + STRIP);
    int columns = window.kernelWidth();
    int[] taps = bands.offsets();
    inputRows = new int[window.channels()][POINTS];
    for (int row = 0; row < inputRows.length * POINTS; row++) {
      inputRows[row / POINTS][row % POINTS] = taps[row * columns];
    }
    Arrays.setAll(productRows, point -> point * blockFilters * bands.resultSize());
    int[] offsets = new int[window.channels() * columns];
    Arrays.setAll(offsets, i -> i / columns * mixedSize + i % columns * window.dilationWidth());
    float[] mixed = new float[weightsOIHW.length / TAPS];
    Panels[] panels = new Panels[POINTS];
    for (int point = 0; point < POINTS; point++) {
      mixTaps(OF_TAPS[point], weightsOIHW, columns, mixed);
      panels[point] = Panels.ofLines(Panels.HEIGHT, mixed, 0, offsets.length, bias.length);
    }
    filters = new TiledFilters(bands, offsets, panels, new float[POINTS * bias.length]);
  }

  private static void mixTaps(float[] mix, float[] weights, int columns, float[] mixed) {
    Parallel.forRuns(
        mixed.length / columns,
        (long) TAPS * columns,
        (from, to) -> {
          for (int column = 0; column < columns; column++) {
            for (int kernel = from; kernel < to; kernel++) {
              int top = kernel * TAPS * columns + column;
              mixed[kernel * columns + column] =
                  mix[0] * weights[top]
                      + mix[1] * weights[top + columns]
                      + mix[2] * weights[top + 2 * columns];
            }
          }
        });
  }

  /** Returns the result in NCHW order, as {@link FloatArrays#clamp} would leave it. */
  public float[] run(float[] nchw, float low, float high) {
    Sizes.require("the input", nchw.length, window.inSize());
    float[] out = new float[window.outSize(bias.length)];
    long steps = (long) bands.resultSize() * blockFilters * window.channels();
    Parallel.forEach(
        window.batch() * bands.count() * blocks, steps, () -> new Worker(nchw, out, low, high));
    return out;
  }

  private final class Worker extends BandWorker {
    private final float[][] mixed = new float[POINTS][Sizes.product(window.channels(), mixedSize)];
    private final float[] patches = filters.newPatches();
    private final float[] products = new float[POINTS * productRows[1] + STRIP];
    private final float[] results = new float[mixedSize];

    Worker(float[] nchw, float[] out, float low, float high) {
      super(bands, blocks, nchw, out, low, high);
    }

    @Override
    void afterLoading(int band) {
      mixInputs(bands.end(band) + (window.kernelWidth() - 1) * window.dilationWidth());
    }

    @Override
    void compute(int image, int band, int block) {
      int first = block * blockFilters;
      int count = Math.min(blockFilters, bias.length - first);
      for (int point = 0; point < POINTS; point++) {
        int filter = point * bias.length + first;
        filters.apply(filter, count, band, mixed[point], patches, products, productRows[point]);
      }
      for (int filter = first; filter < first + count; filter++) {
        mixProducts(
            (filter - first) * bands.resultSize(),
            bias[filter],
            band,
            image * bias.length + filter);
      }
    }

    private void mixInputs(int end) {
      for (int channel = 0; channel < inputRows.length; channel++) {
        for (int point = 0; point < POINTS; point++) {
          for (int at = 0; at < end; at += STRIP) {
            int to = channel * mixedSize + at;
            Loops.BEST.strip(
                OF_INPUTS[point], 0, input, at, inputRows[channel], 0, mixed[point], to);
          }
        }
      }
    }

    private void mixProducts(int from, float start, int band, int channel) {
      int end = bands.end(band);
      for (int row = 0; row < OUTPUTS; row++) {
        for (int at = 0; at < end; at += STRIP) {
          Loops.BEST.strip(
              OF_PRODUCTS[row], 0, products, from + at, productRows, start, results, at);
        }
        clamp(results, end);
        bands.storeApart(results, band, out, channel * window.outPixels(), row, window.outHeight());
      }
    }
  }
}
