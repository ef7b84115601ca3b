package dev.tosail.internal.compiler.samples;

import static java.util.stream.Collectors.joining;

import dev.tosail.compiler.Normalization;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.spi.TosailException;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;

/** Turns photos into a model's input: scaled to cover it, cropped at the centre, and normalized. */
final class Photos {
  static final Set<String> KINDS = Set.of("jpg", "jpeg", "png", "bmp", "gif");

  private static final Set<Integer> CHANNEL_COUNTS = Set.of(1, 3);
  private static final int WHITE = 255;

  private final Graph.Port port;
  private final Optional<Normalization> normalization;
  private final boolean channelsFirst;
  private final int channels;
  private final int height;
  private final int width;

  Photos(Path source, List<Graph.Port> inputs, Optional<Normalization> normalization) {
    if (inputs.size() != 1 || !takesOneImage(inputs.get(0).userShape())) {
      throw new TosailException(
          source,
          "it holds photos, but the model takes "
              + inputs.stream().map(in -> in.name() + " " + in.userShape()).collect(joining(", ")),
          "Export the model for one image of 1 or 3 channels, or save its inputs as arrays");
    }
    this.port = inputs.get(0);
    this.normalization = normalization;
    Shape shape = port.userShape();
    int first = shape.rank() - 3;
    channelsFirst = CHANNEL_COUNTS.contains(shape.dim(first));
    channels = shape.dim(channelsFirst ? first : first + 2);
    height = shape.dim(channelsFirst ? first + 1 : first);
    width = shape.dim(channelsFirst ? first + 2 : first + 1);
    checkNormalization(source);
  }

  private static boolean takesOneImage(Shape shape) {
    int first = shape.rank() - 3;
    return first >= 0
        && shape.size(0, first) == 1
        && (CHANNEL_COUNTS.contains(shape.dim(first))
            || CHANNEL_COUNTS.contains(shape.dim(first + 2)));
  }

  /** A guess would calibrate without a word, and to the wrong ranges. */
  private void checkNormalization(Path source) {
    DType taken = port.node().type().values().dtype();
    if (taken.isFloat() && normalization.isEmpty()) {
      throw new TosailException(
          source,
          "it holds photos, and only you know how the model's were normalized",
          "Add --normalize imagenet, a range such as --normalize=-1..1, or --normalize MEAN:STD");
    }
    if (!taken.isFloat() && (normalization.isPresent() || taken.max() < WHITE)) {
      throw new TosailException(
          source,
          "the input " + port.name() + " is " + taken + ", and only floats are normalized",
          "Leave out --normalize for pixels from 0 to 255, or save the inputs as arrays");
    }
    if (normalization.filter(given -> given.mean().size() > channels).isPresent()) {
      throw new TosailException(
          source,
          "the input " + port.name() + " has one channel, and --normalize has three",
          "Give one mean and one deviation");
    }
  }

  /** A sample in the type and axis order of the input's node. */
  Tensor read(Path file) {
    BufferedImage image = decode(file);
    Resampling resampling = new Resampling(image.getWidth(), image.getHeight(), width, height);
    int[] pixels = rgb(image);
    int area = height * width;
    float[] values = new float[channels * area];
    for (int c = 0; c < channels; c++) {
      int shift = Byte.SIZE * (2 - c);
      int[] plane =
          resampling.apply(
              channels == 1 ? i -> luma(pixels[i]) : i -> (pixels[i] >> shift) & WHITE);
      for (int i = 0; i < area; i++) {
        values[channelsFirst ? c * area + i : i * channels + c] = normalized(plane[i], c);
      }
    }
    Tensor sample =
        Tensor.ofFloats(TensorType.of(DType.FLOAT32, port.userShape()), values)
            .transpose(port.dimOrder());
    TensorType type = port.node().type();
    return type.isQuantized()
        ? sample.quantize(type)
        : Tensor.ofFloats(type, sample.borrowFloats());
  }

  /** In single precision, step by step, as torchvision does it. */
  private float normalized(int pixel, int channel) {
    if (normalization.isEmpty()) {
      return pixel;
    }
    List<Double> mean = normalization.get().mean();
    int index = channel % mean.size();
    return (pixel / (float) WHITE - mean.get(index).floatValue())
        / normalization.get().deviation().get(index).floatValue();
  }

  /** The weights of ITU-R BT.601. */
  private static int luma(int rgb) {
    return (299 * ((rgb >> 16) & WHITE) + 587 * ((rgb >> 8) & WHITE) + 114 * (rgb & WHITE) + 500)
        / 1000;
  }

  private static int[] rgb(BufferedImage image) {
    int columns = image.getWidth();
    int rows = image.getHeight();
    ColorModel colors = image.getColorModel();
    if (colors.getNumColorComponents() > 1) {
      return image.getRGB(0, 0, columns, rows, null, 0, columns);
    }
    // Java takes grey for linear light, and would brighten it on the way to sRGB.
    int excessBits = Math.max(0, colors.getComponentSize(0) - Byte.SIZE);
    return IntStream.of(image.getRaster().getSamples(0, 0, columns, rows, 0, (int[]) null))
        .map(grey -> (grey >> excessBits) * 0x010101)
        .toArray();
  }

  private static BufferedImage decode(Path file) {
    try {
      BufferedImage image = ImageIO.read(file.toFile());
      if (image == null) {
        throw new IOException("its format is not that of its name");
      }
      return image;
    } catch (IOException | RuntimeException e) {
      // The JDK's decoders report some damage by whatever index fails first.
      throw new TosailException(
          file,
          "it cannot be read as a photo: " + e.getMessage(),
          "Remove it, or save it as a PNG",
          e);
    }
  }
}
