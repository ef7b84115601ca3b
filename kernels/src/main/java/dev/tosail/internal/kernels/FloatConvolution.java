package dev.tosail.internal.kernels;

import static dev.tosail.internal.kernels.Loops.TILE_ROWS;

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
  private static final int BLOCK_FILTERS = 16;

  /** The most rows of input, in all channels, for one call of the tile, so that they fit there. */
  private static final int CHUNK_ROWS = 100;

  private final Window2d window;
  private final int groups;
  private final int groupChannels;
  private final int groupFilters;
  private final boolean tiled;
  private final int blockFilters;
  private final int groupBlocks;
  private final Bands bands;
  private final int depth;

  /** The offsets of the taps, some channels at a time. */
  private final int[][] chunks;

  /** A row for each filter, and enough more for the last tile. */
  private final float[] weights;

  /** For each of those rows, the bias as often as a tile is wide. */
  private final float[] starts;

  private FloatConvolution(
      Window2d window, int outChannels, int groups, float[] weights, float[] bias) {
    this.window = window;
    this.groups = groups;
    groupChannels = window.channels() / groups;
    groupFilters = outChannels / groups;
    tiled = groupFilters > TILE_ROWS / 2;
    int filters = tiled ? Sizes.ceilDiv(groupFilters, TILE_ROWS) * TILE_ROWS : groupFilters;
    blockFilters = Math.max(1, Math.min(BLOCK_FILTERS, filters));
    groupBlocks = Sizes.ceilDiv(groupFilters, blockFilters);
    bands =
        new Bands(window, groupChannels, tiled ? Loops.BEST.tileWidth() : Loops.BEST.stripWidth());
    int[] offsets = bands.offsets();
    depth = offsets.length;
    int count =
        tiled ? Math.max(1, Sizes.ceilDiv(groupChannels * window.kernelHeight(), CHUNK_ROWS)) : 1;
    chunks = new int[count][];
    Arrays.setAll(
        chunks,
        i ->
            Arrays.copyOfRange(
                offsets, (int) ((long) depth * i / count), (int) ((long) depth * (i + 1) / count)));
    int rows = outChannels + filters - groupFilters;
    this.weights =
        rows == outChannels ? weights : Arrays.copyOf(weights, Sizes.product(rows, depth));
    starts = new float[rows * Panels.WIDTH];
    for (int filter = 0; filter < outChannels; filter++) {
      Arrays.fill(starts, filter * Panels.WIDTH, (filter + 1) * Panels.WIDTH, bias[filter]);
    }
  }

  /**
   * Prepares a convolution with one bias for each output channel. The weights are kept, and must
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
    Sizes.require("the input", nchw.length, window.inSize());
    float[] out = new float[window.outSize(groups * groupFilters)];
    int items = window.batch() * groups * bands.count() * groupBlocks;
    long steps = (long) bands.resultSize() * blockFilters * (1 + depth / 16);
    Parallel.forEach(items, steps, () -> new Worker(nchw, out));
    return out;
  }

  /** Computes one block of filters over one band. Neighbouring items share the band. */
  private final class Worker implements IntConsumer {
    private final float[] nchw;
    private final float[] out;
    private final float[] input = bands.newInput(0);
    private final float[] results = new float[blockFilters * bands.resultSize()];
    private int loaded = -1;

    Worker(float[] nchw, float[] out) {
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
      int term = 0;
      for (int[] chunk : chunks) {
        for (int at = 0; at < end; at = bands.next(at)) {
          tileColumn(filter, count, chunk, term, at);
        }
        term += chunk.length;
      }
    }

    private void tileColumn(int filter, int count, int[] chunk, int term, int at) {
      int stride = bands.resultSize();
      boolean isFirst = term == 0;
      for (int row = 0; row < count; row += TILE_ROWS) {
        int to = row * stride + at;
        Loops.BEST.tile(
            weights,
            (filter + row) * depth + term,
            depth,
            input,
            at,
            chunk,
            isFirst ? starts : results,
            isFirst ? (filter + row) * Panels.WIDTH : to,
            isFirst ? Panels.WIDTH : stride,
            results,
            to,
            stride);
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
