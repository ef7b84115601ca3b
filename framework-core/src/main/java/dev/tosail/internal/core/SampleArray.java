package dev.tosail.internal.core;

import static java.util.Objects.requireNonNull;

import dev.tosail.ir.Graph;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** The samples for one input, in one array of an {@code .npz} file. */
final class SampleArray {
  private static final int MAX_CURSORS = Runtime.getRuntime().availableProcessors() + 1;

  private final ZipFile zip;
  private final ZipEntry entry;
  private final NpyHeader header;
  private final Graph.Port port;

  /**
   * Open streams by the index of their next sample. A deflated stream cannot go back, and threads
   * ask slightly out of order, so with only one each latecomer would start from the top.
   */
  private final TreeMap<Integer, InputStream> cursors = new TreeMap<>();

  private SampleArray(ZipFile zip, ZipEntry entry, NpyHeader header, Graph.Port port) {
    this.zip = zip;
    this.entry = entry;
    this.header = header;
    this.port = port;
  }

  static SampleArray open(ZipFile zip, ZipEntry entry, Graph.Port port) {
    try (InputStream in = zip.getInputStream(entry)) {
      SampleArray array = new SampleArray(zip, entry, NpyHeader.read(in), port);
      array.checkHeader();
      return array;
    } catch (IOException e) {
      throw unreadable(zip, port, e);
    }
  }

  private void checkHeader() throws IOException {
    if (header.isPickled()) {
      throw error(
          "holds pickled objects, which are never loaded", "Join the samples with numpy.stack");
    }
    if (!header.isNumeric()) {
      throw error(
          "has elements of the type " + header.descr(), "Convert it with astype(numpy.float32)");
    }
    List<Integer> dims = header.dims();
    if (!dims.isEmpty() && count() == 0) {
      throw error("holds no samples", "Save at least one");
    }
    List<Integer> wanted = port.userShape().dims();
    if (dims.isEmpty() || !fits(dims.subList(1, dims.size()), wanted)) {
      throw error(
          "has the shape " + dims + ", but the input has " + wanted,
          "Stack N samples to the shape "
              + Stream.concat(Stream.of("N"), wanted.stream().map(String::valueOf)).toList());
    }
    if (header.fortranOrder()) {
      throw error("is stored in Fortran order", "Save numpy.ascontiguousarray(samples)");
    }
    if (entry.getSize() < offsetOf(count())) {
      throw new IOException("it ends too early");
    }
  }

  /** A sample may leave out a batch axis of 1. */
  private static boolean fits(List<Integer> sample, List<Integer> wanted) {
    return sample.equals(wanted)
        || Stream.concat(Stream.of(1), sample.stream()).toList().equals(wanted);
  }

  String name() {
    return port.name();
  }

  int count() {
    return header.dims().get(0);
  }

  /** A sample in the type and axis order of the input's node. */
  Tensor sample(int index) {
    try {
      Tensor stored = read(index).transpose(port.dimOrder());
      return converted(stored, index);
    } catch (IOException e) {
      throw unreadable(zip, port, e);
    }
  }

  private long offsetOf(int index) {
    return header.length() + index * header.bytes(port.userShape());
  }

  private synchronized Tensor read(int index) throws IOException {
    Integer nearest = cursors.floorKey(index);
    InputStream in =
        nearest == null ? zip.getInputStream(entry) : requireNonNull(cursors.remove(nearest));
    in.skipNBytes(offsetOf(index) - (nearest == null ? 0 : offsetOf(nearest)));
    Tensor sample = header.readElements(in, port.userShape());
    if (cursors.putIfAbsent(index + 1, in) != null) {
      in.close();
    } else if (cursors.size() > MAX_CURSORS) {
      cursors.pollLastEntry().getValue().close();
    }
    return sample;
  }

  private Tensor converted(Tensor stored, int index) {
    TensorType type = port.node().type();
    boolean isFloat = stored.type().dtype().isFloat();
    if (isFloat) {
      for (float value : stored.borrowFloats()) {
        if (Float.isNaN(value)) {
          throw error("has NaN in sample " + index, "Remove that sample");
        }
        if (!type.values().dtype().isFloat() && value != Math.rint(value)) {
          throw unfit(value, index);
        }
      }
    }
    if (type.dtype().isFloat()) {
      return Tensor.ofFloats(type, stored.borrowFloats());
    }
    if (isFloat && type.isQuantized()) {
      return stored.quantize(type);
    }
    long[] values = stored.longs();
    for (long value : values) {
      if (value < type.dtype().min() || value > type.dtype().max()) {
        throw unfit(value, index);
      }
    }
    return Tensor.ofLongs(type, values);
  }

  private TosailException unfit(Number value, int index) {
    return error(
        "has %s in sample %s, which is no %s".formatted(value, index, port.node().type().dtype()),
        "Save the values that the model is called with");
  }

  private TosailException error(String cause, String remedy) {
    return new TosailException(zip.getName(), "the array " + name() + " " + cause, remedy);
  }

  private static TosailException unreadable(ZipFile zip, Graph.Port port, IOException e) {
    return new TosailException(
        zip.getName(),
        "the array " + port.name() + " cannot be read: " + e.getMessage(),
        "Write the file again with numpy.savez",
        e);
  }
}
