package dev.tosail.internal.kernels;

/**
 * A window that slides over a batch of images. {@code channels} are the input's. The padding at the
 * bottom and right is whatever the output size implies.
 */
public record Window2d(
    int batch,
    int channels,
    int height,
    int width,
    int kernelHeight,
    int kernelWidth,
    int strideHeight,
    int strideWidth,
    int dilationHeight,
    int dilationWidth,
    int padTop,
    int padLeft,
    int outHeight,
    int outWidth) {
  int taps() {
    return kernelHeight * kernelWidth;
  }

  int inPixels() {
    return height * width;
  }

  int outPixels() {
    return outHeight * outWidth;
  }

  int inSize() {
    return Sizes.product(batch, channels, height, width);
  }

  int outSize(int outChannels) {
    return Sizes.product(batch, outChannels, outHeight, outWidth);
  }

  /** The window that covers so many of this one's successive rows. The stride must be 1. */
  Window2d inStepsOfRows(int rows) {
    return new Window2d(
        batch,
        channels,
        height,
        width,
        kernelHeight + rows - 1,
        kernelWidth,
        rows,
        strideWidth,
        dilationHeight,
        dilationWidth,
        padTop,
        padLeft,
        Sizes.ceilDiv(outHeight, rows),
        outWidth);
  }

  /**
   * For each tap of an output pixel, finds the input pixel, or -1 in the padding. Pixels count
   * through the whole batch.
   */
  void sources(int pixel, int[] sources) {
    int image = pixel / outPixels() * inPixels();
    int top = pixel / outWidth % outHeight * strideHeight - padTop;
    int left = pixel % outWidth * strideWidth - padLeft;
    for (int row = 0; row < kernelHeight; row++) {
      int y = top + row * dilationHeight;
      for (int column = 0; column < kernelWidth; column++) {
        int x = left + column * dilationWidth;
        boolean inside = y >= 0 && y < height && x >= 0 && x < width;
        sources[row * kernelWidth + column] = inside ? image + y * width + x : -1;
      }
    }
  }
}
