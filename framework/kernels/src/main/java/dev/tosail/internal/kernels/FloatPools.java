package dev.tosail.internal.kernels;

/** Pooling of NCHW images. Padding never counts. */
public final class FloatPools {
  private FloatPools() {}

  /**
   * The largest value in each window: NaN if it holds one, negative infinity if it is all padding.
   */
  public static float[] max(Window2d window, float[] nchw) {
    Sizes.require("the input", nchw.length, window.inSize());
    float[] out = new float[window.outSize(window.channels())];
    Bands bands = new Bands(window, 1, Loops.BEST.stripWidth());
    int[] offsets = bands.offsets();
    int items = window.batch() * window.channels() * bands.count();
    Parallel.forEach(
        items,
        (long) bands.resultSize() * offsets.length,
        () -> {
          float[] input = bands.newInput(Float.NEGATIVE_INFINITY);
          float[] results = new float[bands.resultSize()];
          return item -> {
            int channel = item / bands.count();
            int band = item % bands.count();
            bands.load(nchw, channel, band, Float.NEGATIVE_INFINITY, input);
            for (int at = 0; at < bands.end(band); at = bands.next(at)) {
              Loops.BEST.maxStrip(input, at, offsets, results, at);
            }
            bands.store(results, 0, band, out, channel);
          };
        });
    return out;
  }

  /** The mean of each window; NaN if it is all padding. */
  public static float[] average(Window2d window, float[] nchw) {
    Sizes.require("the input", nchw.length, window.inSize());
    float[] out = new float[window.outSize(window.channels())];
    long steps = 4L * window.outPixels() * window.taps();
    Parallel.forEach(
        window.batch() * window.channels(),
        steps,
        () ->
            channel -> {
              int to = channel * window.outPixels();
              for (int y = 0; y < window.outHeight(); y++) {
                for (int x = 0; x < window.outWidth(); x++) {
                  out[to++] = mean(window, nchw, channel, y, x);
                }
              }
            });
    return out;
  }

  /** Sums in double, since a global pool adds a whole image. */
  private static float mean(Window2d window, float[] nchw, int channel, int outY, int outX) {
    double sum = 0;
    int count = 0;
    for (int row = 0; row < window.kernelHeight(); row++) {
      int y = outY * window.strideHeight() - window.padTop() + row * window.dilationHeight();
      if (y < 0 || y >= window.height()) {
        continue;
      }
      int from = channel * window.inPixels() + y * window.width();
      for (int column = 0; column < window.kernelWidth(); column++) {
        int x = outX * window.strideWidth() - window.padLeft() + column * window.dilationWidth();
        if (x >= 0 && x < window.width()) {
          sum += nchw[from + x];
          count++;
        }
      }
    }
    return (float) (sum / count);
  }
}
