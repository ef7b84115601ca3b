package dev.tosail.internal.kernels;

import static dev.tosail.internal.kernels.Loops.TILE_ROWS;

import java.util.function.IntConsumer;

/**
 * A float convolution, prepared once and run from any number of threads.
 *
 * <p>Each group is a matrix product of its filters and the {@link Bands} of its input. Groups with
 * too few filters to fill a tile, such as depthwise ones, take one filter at a time.
 */
public final class FloatConvolution {
  private final Window2d window;
  private final int groups;
  private final int groupChannels;
  private final int groupFilters;
  private final int blockFilters;
  private final int groupBlocks;
  private final Bands bands;
  private final int[] offsets;

  /** For each block of filters, the left operand of {@link Loops#tile}. */
  private final float[][] blocks;

  private FloatConvolution(
      Window2d window, int outChannels, int groups, float[] weights, float[] bias) {
    this.window = window;
    this.groups = groups;
    groupChannels = window.channels() / groups;
    groupFilters = outChannels / groups;
    boolean tiled = groupFilters > TILE_ROWS / 2;
    blockFilters = tiled ? TILE_ROWS : 1;
    groupBlocks = Sizes.ceilDiv(groupFilters, blockFilters);
    bands =
        new Bands(window, groupChannels, tiled ? Loops.BEST.tileWidth() : Loops.BEST.stripWidth());
    offsets = bands.offsets();
    blocks = new float[groups * groupBlocks][(1 + offsets.length) * blockFilters];
    for (int filter = 0; filter < outChannels; filter++) {
      pack(filter, weights, bias[filter]);
    }
  }

  /** Prepares a convolution with one bias for each output channel. The arrays are not kept. */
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
    long steps = (long) bands.resultSize() * blockFilters * (1 + offsets.length / 16);
    Parallel.forEach(items, steps, () -> new Worker(nchw, out));
    return out;
  }

  private void pack(int filter, float[] weights, float bias) {
    int inGroup = filter % groupFilters;
    float[] block = blocks[filter / groupFilters * groupBlocks + inGroup / blockFilters];
    int row = inGroup % blockFilters;
    block[row] = bias;
    for (int k = 0; k < offsets.length; k++) {
      block[(k + 1) * blockFilters + row] = weights[filter * offsets.length + k];
    }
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
      multiply(blocks[groupOfBatch % groups * groupBlocks + block], bands.end(band));
      int first = block * blockFilters;
      for (int row = 0; row < Math.min(blockFilters, groupFilters - first); row++) {
        bands.store(
            results,
            row * bands.resultSize(),
            band,
            out,
            groupOfBatch * groupFilters + first + row);
      }
    }

    private void multiply(float[] block, int end) {
      for (int at = 0; at < end; at = bands.next(at)) {
        if (blockFilters == TILE_ROWS) {
          Loops.BEST.tile(block, input, at, offsets, results, at, bands.resultSize());
        } else {
          Loops.BEST.strip(block, input, at, offsets, results, at);
        }
      }
    }
  }
}
