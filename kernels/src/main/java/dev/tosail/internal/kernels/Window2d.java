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

  /** The input pixel under a tap of an output pixel, or -1 in the padding. */
  int source(int pixel, int tap) {
    int y = pixel / outWidth * strideHeight - padTop + tap / kernelWidth * dilationHeight;
    int x = pixel % outWidth * strideWidth - padLeft + tap % kernelWidth * dilationWidth;
    return y < 0 || y >= height || x < 0 || x >= width ? -1 : y * width + x;
  }
}
