package dev.tosail.internal.kernels;

import static dev.tosail.internal.kernels.Sizes.ceilDiv;

import java.util.Arrays;

/**
 * Cuts a window's output into bands of rows, and lays out each band's input so that a tap lies at
 * one fixed offset from every output position. A loop can then run along a whole band, blind to row
 * ends, strides and padding.
 *
 * <p>For that the input is copied once, padded, and split into a plane for each phase of the
 * strides. Planes and results share one row pitch, so each row of results ends in a gap that is
 * dropped.
 *
 * <pre>
 * kernel 3, stride 2, padding 1:   a b c d e f   becomes   . b d f   taps 0 and 2, at offsets 0 and 1
 *                                                          a c e .   tap 1
 * </pre>
 */
final class Bands {
  /** The most floats in a band's input, so that it stays in the second-level cache. */
  private static final int MAX_INPUT = 48 * 1024;

  private static final int MAX_POSITIONS = 1024;

  /** Shorter bands would waste much of their last tile. */
  private static final int MIN_POSITIONS = 96;

  private final Window2d window;
  private final int channels;
  private final int step;
  private final Axis vertical;
  private final Axis horizontal;
  private final int pitch;
  private final int rows;
  private final int planeSize;
  private final int channelSize;

  /**
   * Lays out {@code channels} at a time, for a loop that computes {@code step} positions at once.
   */
  Bands(Window2d window, int channels, int step) {
    this.window = window;
    this.channels = channels;
    this.step = step;
    vertical = new Axis(window.kernelHeight(), window.strideHeight(), window.dilationHeight());
    horizontal = new Axis(window.kernelWidth(), window.strideWidth(), window.dilationWidth());
    pitch = Math.max(1, window.outWidth() + horizontal.reach());
    int planes = vertical.phases * horizontal.phases;
    int positions = Math.min(MAX_POSITIONS, MAX_INPUT / Math.max(1, channels * planes));
    int mostRows = ceilDiv(Math.max(MIN_POSITIONS, positions), pitch);
    int height = Math.max(1, window.outHeight());
    rows = ceilDiv(height, ceilDiv(height, mostRows));
    planeSize = Sizes.product(rows + vertical.reach(), pitch);
    channelSize = Sizes.oddCacheLines(Sizes.product(planes, planeSize));
  }

  int channels() {
    return channels;
  }

  int count() {
    return ceilDiv(window.outHeight(), rows);
  }

  /** The length of a buffer for one channel of a band's results. */
  int resultSize() {
    return rows * pitch + step;
  }

  /** A buffer for {@link #load}, which never overwrites the padding at the sides. */
  float[] newInput(float padding) {
    float[] input = new float[Sizes.product(channels, channelSize) + Loops.BEST.stripWidth()];
    if (padding != 0) {
      Arrays.fill(input, padding);
    }
    return input;
  }

  /** Where each tap lies from the output position, in the order of channel, row and column. */
  int[] offsets() {
    int[] offsets = new int[channels * window.taps()];
    for (int tap = 0; tap < window.taps(); tap++) {
      int row = tap / window.kernelWidth();
      int column = tap % window.kernelWidth();
      int plane = vertical.plane(row) * horizontal.phases + horizontal.plane(column);
      int offset = plane * planeSize + vertical.shift(row) * pitch + horizontal.shift(column);
      for (int channel = 0; channel < channels; channel++) {
        offsets[channel * window.taps() + tap] = channel * channelSize + offset;
      }
    }
    return offsets;
  }

  /** The position after a band's last result. */
  int end(int band) {
    return (rowsOf(band) - 1) * pitch + window.outWidth();
  }

  /** The position a step further on, or the start of the next row if that is in a gap. */
  int next(int position) {
    int column = (position + step) % pitch;
    return position + step + (column < window.outWidth() ? 0 : pitch - column);
  }

  /** Copies a band's input. {@code firstChannel} counts through the whole batch. */
  void load(float[] nchw, int firstChannel, int band, float padding, float[] input) {
    int height = rowsOf(band) + vertical.reach();
    for (int row = 0; row < vertical.phases; row++) {
      int top = band * rows * vertical.stride + vertical.phase(row) - window.padTop();
      for (int column = 0; column < horizontal.phases; column++) {
        int left = horizontal.phase(column) - window.padLeft();
        int plane = (row * horizontal.phases + column) * planeSize;
        int first = Math.max(0, ceilDiv(-left, horizontal.stride));
        int length = Math.min(pitch, ceilDiv(window.width() - left, horizontal.stride)) - first;
        int x = left + first * horizontal.stride;
        for (int channel = 0; channel < channels && length > 0; channel++) {
          int from = (firstChannel + channel) * window.inPixels() + x;
          loadPlane(
              nchw,
              from,
              top,
              height,
              length,
              padding,
              input,
              channel * channelSize + plane + first);
        }
      }
    }
  }

  /**
   * Copies one channel of a band's results, without the gaps. {@code channel} counts through the
   * whole batch.
   */
  void store(float[] results, int from, int band, float[] nchw, int channel) {
    int width = window.outWidth();
    int to = channel * window.outPixels() + band * rows * width;
    if (pitch == width) {
      System.arraycopy(results, from, nchw, to, rowsOf(band) * width);
      return;
    }
    for (int row = 0; row < rowsOf(band); row++) {
      System.arraycopy(results, from + row * pitch, nchw, to + row * width, width);
    }
  }

  /**
   * Like {@link #store}, to the rows of a plane that lie the window's stride apart.
   *
   * @param phase the plane's row for the first of all results
   * @param height the plane's. Results beyond it are dropped
   */
  void storeApart(float[] results, int band, float[] nchw, int plane, int phase, int height) {
    int width = window.outWidth();
    int y = band * rows * vertical.stride + phase;
    for (int row = 0; row < rows && y < height; row++, y += vertical.stride) {
      System.arraycopy(results, row * pitch, nchw, plane + y * width, width);
    }
  }

  private int rowsOf(int band) {
    return Math.min(rows, window.outHeight() - band * rows);
  }

  private void loadPlane(
      float[] nchw,
      int from,
      int top,
      int height,
      int length,
      float padding,
      float[] input,
      int to) {
    int width = window.width();
    boolean wholeRows = length == width && length == pitch && vertical.stride == 1;
    if (wholeRows && top >= 0 && top + height <= window.height()) {
      System.arraycopy(nchw, from + top * width, input, to, height * width);
      return;
    }
    for (int row = 0; row < height; row++) {
      int y = top + row * vertical.stride;
      int start = to + row * pitch;
      if (y < 0 || y >= window.height()) {
        Arrays.fill(input, start, start + length, padding);
      } else {
        gather(nchw, from + y * width, horizontal.stride, input, start, length);
      }
    }
  }

  private static void gather(
      float[] source, int from, int stride, float[] target, int to, int length) {
    if (stride == 1) {
      System.arraycopy(source, from, target, to, length);
    } else if (stride == 2) {
      // A constant stride lets the JIT drop the bounds checks.
      for (int i = 0; i < length; i++) {
        target[to + i] = source[from + 2 * i];
      }
    } else {
      for (int i = 0; i < length; i++) {
        target[to + i] = source[from + stride * i];
      }
    }
  }

  /** The taps along one axis. Their phases repeat, so the first few taps name the planes. */
  private static final class Axis {
    final int taps;
    final int stride;
    final int dilation;
    final int phases;

    Axis(int taps, int stride, int dilation) {
      this.taps = taps;
      this.stride = stride;
      this.dilation = dilation;
      int period = 1;
      while (period < taps && phase(period) != 0) {
        period++;
      }
      phases = period;
    }

    int phase(int tap) {
      return tap * dilation % stride;
    }

    int plane(int tap) {
      return tap % phases;
    }

    int shift(int tap) {
      return tap * dilation / stride;
    }

    int reach() {
      return shift(taps - 1);
    }
  }
}
