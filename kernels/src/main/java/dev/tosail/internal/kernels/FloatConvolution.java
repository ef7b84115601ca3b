package dev.tosail.internal.kernels;

import java.util.Arrays;
import java.util.function.IntConsumer;

/**
 * A float convolution, prepared once and run from any number of threads.
 *
 * <p>Each group is a matrix product of its filters and the {@link Bands} of its input. Groups with
 * too few filters to fill a tile, such as depthwise ones, take one filter at a time.
 */
public final class FloatConvolution {
  /** The filters that pass over a tile's input while it is in the first-level cache. */
  private static final int BLOCK_FILTERS = 64;

  /** The most floats of input for one call of the tile, so that they fit there. */
  private static final int CHUNK_FLOATS = 4096;

  private final Window2d window;
  private final int groups;
  private final int groupChannels;
  private final int groupFilters;
  private final boolean tiled;
  private final int blockFilters;
  private final int groupBlocks;
  private final Bands bands;
  private final int depth;

  /** The offsets of the taps, in pieces for the tile. */
  private final int[][] chunks;

  /** The filters of each group, if they are tiled. */
  private final Panels[] panels;

  /** The filters, if they are not. */
  private final float[] weights;

  /** For each filter, and enough more for the last tile, the bias as often as a tile is wide. */
  private final float[] starts;

  private FloatConvolution(
      Window2d window, int outChannels, int groups, float[] weights, float[] bias) {
    this.window = window;
    this.groups = groups;
    groupChannels = window.channels() / groups;
    groupFilters = outChannels / groups;
    tiled = groupFilters > Panels.HEIGHT / 2;
    int filters = tiled ? Sizes.roundUp(groupFilters, Panels.HEIGHT) : groupFilters;
    blockFilters = Math.max(1, Math.min(BLOCK_FILTERS, filters));
    groupBlocks = Sizes.ceilDiv(groupFilters, blockFilters);
    bands =
        new Bands(window, groupChannels, tiled ? Loops.BEST.tileWidth() : Loops.BEST.stripWidth());
    int[] offsets = bands.offsets();
    depth = offsets.length;

    this.weights = tiled ? new float[0] : weights;
    panels = new Panels[tiled ? groups : 0];
    Arrays.setAll(
        panels,
        group ->
            Panels.ofLines(
                Panels.HEIGHT, weights, group * groupFilters * depth, depth, groupFilters));
    chunks =
        tiled
            ? split(offsets, panels[0].chunk(CHUNK_FLOATS / Panels.WIDTH))
            : new int[][] {offsets};
    starts = new float[Sizes.product(outChannels + filters - groupFilters, Panels.WIDTH)];
    for (int filter = 0; filter < outChannels; filter++) {
      Arrays.fill(starts, filter * Panels.WIDTH, (filter + 1) * Panels.WIDTH, bias[filter]);
    }
  }

  /** There is one piece at least. */
  private static int[][] split(int[] array, int length) {
    int[][] pieces = new int[Math.max(1, Sizes.ceilDiv(array.length, length))][];
    Arrays.setAll(
        pieces,
        i -> Arrays.copyOfRange(array, i * length, Math.min(array.length, (i + 1) * length)));
    return pieces;
  }

  /**
   * Prepares a convolution with one bias for each output channel. The weights may be kept, and must
   * not change.
   */
  public static FloatConvolution prepare(
      Window2d window, int outChannels, int groups, float[] weightsOIHW, float[] bias) {
    if (groups < 1 || window.channels() % groups != 0 || outChannels % groups != 0) {
      throw new IllegalArgumentException(
          "cannot split "
              + window.channels()
              + " input and "
              + outChannels
              + " output channels into "
              + groups
              + " groups");
    }
    Sizes.require(
        "the weights",
        weightsOIHW.length,
        Sizes.product(outChannels, window.channels() / groups, window.taps()));
    Sizes.require("the bias", bias.length, outChannels);
    return new FloatConvolution(window, outChannels, groups, weightsOIHW, bias);
  }

  /** Returns the result in NCHW order. */
  public float[] run(float[] nchw) {
    return run(nchw, Float.NEGATIVE_INFINITY, Float.POSITIVE_INFINITY);
  }

  /** Likewise, with the result as {@link FloatArrays#clamp} would leave it. */
  public float[] run(float[] nchw, float low, float high) {
    Sizes.require("the input", nchw.length, window.inSize());
    float[] out = new float[window.outSize(groups * groupFilters)];
    int items = window.batch() * groups * bands.count() * groupBlocks;
    long steps = (long) bands.resultSize() * blockFilters * (1 + depth / 16);
    Parallel.forEach(items, steps, () -> new Worker(nchw, out, low, high));
    return out;
  }

  /** Computes one block of filters over one band. Neighbouring items share the band. */
  private final class Worker implements IntConsumer {
    private final float[] nchw;
    private final float[] out;
    private final float low;
    private final float high;
    private final float[] input = bands.newInput(0);
    private final float[] results = new float[blockFilters * bands.resultSize()];
    private final float[] patches = new float[tiled ? (chunks[0].length + 1) * Panels.WIDTH : 0];
    private int loaded = -1;

    Worker(float[] nchw, float[] out, float low, float high) {
      this.low = low;
      this.high = high;
      this.nchw = nchw;
      this.out = out;
    }

    @Override
    public void accept(int item) {
      int block = item % groupBlocks;
      int bandOfBatch = item / groupBlocks;
      int band = bandOfBatch % bands.count();
      int groupOfBatch = bandOfBatch / bands.count();
      if (loaded != bandOfBatch) {
        bands.load(nchw, groupOfBatch * groupChannels, band, 0, input);
        loaded = bandOfBatch;
      }
      int first = block * blockFilters;
      int filter = groupOfBatch % groups * groupFilters + first;
      int count = Math.min(blockFilters, groupFilters - first);
      if (tiled) {
        tiles(filter, count, bands.end(band));
      } else {
        strips(filter, count, bands.end(band));
      }
      if (low != Float.NEGATIVE_INFINITY || high != Float.POSITIVE_INFINITY) {
        Runs.clamp(results, low, high, results, 0, count * bands.resultSize());
      }
      for (int row = 0; row < count; row++) {
        bands.store(
            results,
            row * bands.resultSize(),
            band,
            out,
            groupOfBatch * groupFilters + first + row);
      }
    }

    private void tiles(int filter, int count, int end) {
      int stride = bands.resultSize();
      Panels filters = panels[filter / groupFilters];
      int firstPanel = filter % groupFilters / Panels.HEIGHT;
      int term = 0;
      for (int[] chunk : chunks) {
        boolean isFirst = term == 0;
        int terms = Sizes.roundUp(chunk.length, Loops.TERMS_AT_ONCE);
        // An infinity that is left there would not vanish in a product with 0.
        Arrays.fill(patches, chunk.length * Panels.WIDTH, terms * Panels.WIDTH, 0);
        for (int at = 0; at < end; at = bands.next(at)) {
          Loops.BEST.gather(input, at, chunk, patches);
          for (int row = 0; row < count; row += Panels.HEIGHT) {
            int to = row * stride + at;
            Loops.BEST.tile(
                filters.packed(),
                filters.at(firstPanel + row / Panels.HEIGHT, term),
                patches,
                0,
                terms,
                isFirst ? starts : results,
                isFirst ? (filter + row) * Panels.WIDTH : to,
                isFirst ? Panels.WIDTH : stride,
                results,
                to,
                stride);
          }
        }
        term += chunk.length;
      }
    }

    private void strips(int filter, int count, int end) {
      for (int row = 0; row < count; row++) {
        float bias = starts[(filter + row) * Panels.WIDTH];
        for (int at = 0; at < end; at = bands.next(at)) {
          Loops.BEST.strip(
              weights,
              (filter + row) * depth,
              input,
              at,
              chunks[0],
              bias,
              results,
              row * bands.resultSize() + at);
        }
      }
    }
  }
}
