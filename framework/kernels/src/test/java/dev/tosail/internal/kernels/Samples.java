package dev.tosail.internal.kernels;

import java.util.Random;

/** Test inputs, and the definition of a window that the references share. */
final class Samples {
  private Samples() {}

  interface TapVisitor {
    void visit(int image, int outPixel, int tap, int inPixel);
  }

  /** Visits every tap that does not fall in the padding. */
  static void forEachTap(Window2d w, TapVisitor visitor) {
    for (int image = 0; image < w.batch(); image++) {
      for (int pixel = 0; pixel < w.outPixels(); pixel++) {
        for (int tap = 0; tap < w.taps(); tap++) {
          int y =
              pixel / w.outWidth() * w.strideHeight()
                  + tap / w.kernelWidth() * w.dilationHeight()
                  - w.padTop();
          int x =
              pixel % w.outWidth() * w.strideWidth()
                  + tap % w.kernelWidth() * w.dilationWidth()
                  - w.padLeft();
          if (y >= 0 && y < w.height() && x >= 0 && x < w.width()) {
            visitor.visit(image, pixel, tap, y * w.width() + x);
          }
        }
      }
    }
  }

  /** A window whose axes are independent. One in five is large enough for several bands. */
  static Window2d window(Random random, int channels) {
    int limit = random.nextInt(5) == 0 ? 70 : 12;
    boolean pointwise = random.nextInt(5) == 0;
    Axis y = pointwise ? Axis.pointwise(random, limit) : Axis.any(random, limit);
    Axis x = pointwise ? Axis.pointwise(random, limit) : Axis.any(random, limit);
    return new Window2d(
        random.nextInt(1, 4),
        channels,
        y.size,
        x.size,
        y.kernel,
        x.kernel,
        y.stride,
        x.stride,
        y.dilation,
        x.dilation,
        y.pad,
        x.pad,
        y.out,
        x.out);
  }

  /** A square kernel with unit strides, padded to keep the size. */
  static Window2d same(int batch, int channels, int height, int width, int kernel) {
    return new Window2d(
        batch,
        channels,
        height,
        width,
        kernel,
        kernel,
        1,
        1,
        1,
        1,
        kernel / 2,
        kernel / 2,
        height,
        width);
  }

  /** Small integers, whose sums are exact in any order. */
  static float[] wholeFloats(Random random, int length) {
    float[] values = new float[length];
    for (int i = 0; i < length; i++) {
      values[i] = (float) random.nextInt(-20, 21);
    }
    return values;
  }

  static float[] gaussians(Random random, int length, double mean, double deviation) {
    float[] values = new float[length];
    for (int i = 0; i < length; i++) {
      values[i] = (float) (mean + random.nextGaussian() * deviation);
    }
    return values;
  }

  private record Axis(int size, int kernel, int stride, int dilation, int pad, int out) {
    static Axis pointwise(Random random, int limit) {
      int size = random.nextInt(1, limit);
      return new Axis(size, 1, 1, 1, 0, size);
    }

    static Axis any(Random random, int limit) {
      int size = random.nextInt(1, limit);
      int kernel = random.nextInt(1, 6);
      int stride = random.nextInt(1, random.nextBoolean() ? 3 : 5);
      int dilation = random.nextBoolean() ? 1 : random.nextInt(2, 10);
      int reach = (kernel - 1) * dilation;
      int before = random.nextInt(reach + 2);
      int after = random.nextInt(-1, reach + 2);
      return new Axis(
          size,
          kernel,
          stride,
          dilation,
          before,
          Math.max(0, before + size + after - reach - 1) / stride + 1);
    }
  }
}
