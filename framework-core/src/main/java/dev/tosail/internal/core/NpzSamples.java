package dev.tosail.internal.core;

import static java.util.stream.Collectors.joining;

import dev.tosail.ir.Graph;
import dev.tosail.ir.Tensor;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/**
 * Samples in a NumPy {@code .npz} file: an array for each input, under its name, with a leading
 * sample axis. They are read one at a time, so memory does not grow with their number.
 */
public final class NpzSamples implements Samples, AutoCloseable {
  private static final String SUFFIX = ".npy";

  private final ZipFile zip;
  private final List<SampleArray> arrays;

  private NpzSamples(ZipFile zip, List<SampleArray> arrays) {
    this.zip = zip;
    this.arrays = arrays;
  }

  /**
   * Opens a file and checks its arrays against the inputs. The elements are checked as they are
   * read.
   */
  public static NpzSamples open(Path file, List<Graph.Port> inputs) {
    ZipFile zip = openZip(file);
    try {
      List<SampleArray> arrays =
          inputs.stream().map(port -> SampleArray.open(zip, entryFor(zip, port), port)).toList();
      if (arrays.stream().map(SampleArray::count).distinct().count() > 1) {
        throw new TosailException(
            file,
            "its arrays have different numbers of samples: "
                + arrays.stream().map(a -> a.count() + " for " + a.name()).collect(joining(", ")),
            "Save the same number for each input");
      }
      return new NpzSamples(zip, arrays);
    } catch (RuntimeException e) {
      close(zip);
      throw e;
    }
  }

  private static ZipFile openZip(Path file) {
    try {
      return new ZipFile(file.toFile());
    } catch (NoSuchFileException e) {
      throw new TosailException(file, "there is no such file", "Check the path", e);
    } catch (ZipException e) {
      throw new TosailException(
          file, "it is not an .npz file, or it is cut short", "Write it with numpy.savez", e);
    } catch (IOException e) {
      throw new TosailException(file, "it cannot be read: " + e.getMessage(), "Check the path", e);
    }
  }

  private static ZipEntry entryFor(ZipFile zip, Graph.Port input) {
    ZipEntry entry = zip.getEntry(input.name() + SUFFIX);
    if (entry == null) {
      String present =
          zip.stream()
              .map(ZipEntry::getName)
              .filter(name -> name.endsWith(SUFFIX))
              .map(name -> name.substring(0, name.length() - SUFFIX.length()))
              .collect(joining(", "));
      throw new TosailException(
          zip.getName(),
          "it has no array for the input "
              + input.name()
              + (present.isEmpty() ? "" : ", only " + present),
          "Name each array after its input, as in numpy.savez(file, " + input.name() + "=samples)");
    }
    return entry;
  }

  /** A model without inputs has one sample, which is empty. */
  @Override
  public int count() {
    return arrays.isEmpty() ? 1 : arrays.get(0).count();
  }

  @Override
  public List<Tensor> get(int index) {
    Objects.checkIndex(index, count());
    return arrays.stream().map(array -> array.sample(index)).toList();
  }

  /** Closes the file, which otherwise stays open until this is collected. */
  @Override
  public void close() {
    close(zip);
  }

  private static void close(ZipFile zip) {
    try {
      zip.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
