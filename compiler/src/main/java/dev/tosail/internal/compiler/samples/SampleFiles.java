package dev.tosail.internal.compiler.samples;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Strings;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import com.google.common.io.MoreFiles;
import dev.tosail.compiler.Normalization;
import dev.tosail.internal.compiler.FileErrors;
import dev.tosail.internal.core.Samples;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Tensor;
import dev.tosail.spi.TosailException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The samples in a user's file or folder. They are read one at a time, so memory does not grow with
 * their number.
 */
public final class SampleFiles implements Samples, AutoCloseable {
  private static final Set<String> TORCH = Set.of("pt", "pth");
  private static final Set<String> ARRAYS = Sets.union(Set.of("npy", "npz"), TORCH);
  private static final Pattern NUMBER = Pattern.compile("\\d+");

  private final int count;
  private final IntFunction<List<Tensor>> reader;
  private final List<StoredArray> arrays;

  private SampleFiles(int count, IntFunction<List<Tensor>> reader, List<StoredArray> arrays) {
    this.count = count;
    this.reader = reader;
    this.arrays = arrays;
  }

  /** Opens arrays, or photos that need no normalizing. */
  public static SampleFiles open(Path source, List<Graph.Port> inputs) {
    return open(source, inputs, Optional.empty());
  }

  /** Opens arrays or photos, and checks their shapes. The elements are checked as they are read. */
  public static SampleFiles open(
      Path source, List<Graph.Port> inputs, Optional<Normalization> normalization) {
    List<Path> files = filesOf(source);
    List<Path> photos = files.stream().filter(file -> Photos.KINDS.contains(kind(file))).toList();
    List<Path> others =
        files.stream()
            .filter(
                file -> ARRAYS.contains(kind(file)) || (file.equals(source) && photos.isEmpty()))
            .toList();
    if (!photos.isEmpty() && (others.isEmpty() || normalization.isPresent())) {
      Photos decoder = new Photos(source, inputs, normalization);
      return new SampleFiles(photos.size(), i -> List.of(decoder.read(photos.get(i))), List.of());
    }
    if (others.isEmpty()) {
      throw new TosailException(
          source, "the folder holds no samples", "Put .npy, .npz, .pt, .jpg or .png files into it");
    }

    return ofArrays(source, others, inputs);
  }

  private static SampleFiles ofArrays(Path source, List<Path> files, List<Graph.Port> inputs) {
    List<String> names = inputs.stream().map(Graph.Port::name).toList();
    ListMultimap<String, StoredArray> assigned = ArrayListMultimap.create();
    List<StoredArray> loose = new ArrayList<>();
    for (Path file : files) {
      if (kind(file).equals("npy")) {
        loose.add(NpyArray.of(file, inputNamedBy(file, names)));
      } else {
        List<StoredArray> held =
            TORCH.contains(kind(file)) ? TensorArray.allIn(file) : NpyArray.allIn(file);
        assigned.putAll(ArrayNames.assign(file, held, names));
      }
    }
    if (!loose.isEmpty()) {
      assigned.putAll(assignLoose(source, loose, names));
    }
    List<InputSamples> columns =
        inputs.stream().map(port -> new InputSamples(port, assigned.get(port.name()))).toList();
    if (columns.stream().map(InputSamples::count).distinct().count() > 1) {
      throw new TosailException(
          source,
          "its arrays have different numbers of samples: "
              + columns.stream().map(c -> c.count() + " for " + c.name()).collect(joining(", ")),
          "Save the same number for each input");
    }
    // A model without inputs has one sample, which is empty.
    return new SampleFiles(
        columns.isEmpty() ? 1 : columns.get(0).count(),
        i -> columns.stream().map(column -> column.get(i)).toList(),
        List.copyOf(assigned.values()));
  }

  /** The order of files says nothing of the order of inputs, so only names count. */
  private static ListMultimap<String, StoredArray> assignLoose(
      Path source, List<StoredArray> arrays, List<String> inputs) {
    ListMultimap<String, StoredArray> named = Multimaps.index(arrays, StoredArray::name);
    if (named.keySet().containsAll(inputs)) {
      return named;
    }
    if (inputs.size() > 1) {
      throw ArrayNames.missing(source, inputs, named.keySet());
    }
    return Multimaps.index(arrays, unused -> inputs.get(0));
  }

  /** The input that {@code x.npy}, {@code x_3.npy} or {@code x/3.npy} is for, or empty. */
  private static String inputNamedBy(Path file, List<String> inputs) {
    String stem = MoreFiles.getNameWithoutExtension(file);
    String folder = String.valueOf(file.toAbsolutePath().resolveSibling("").getFileName());
    return Stream.of(stem, stem.replaceFirst("[-_.]?\\d+$", ""), folder)
        .filter(inputs::contains)
        .findFirst()
        .orElse("");
  }

  /** A file itself, or those in a folder and below it that are not hidden, with 2 before 10. */
  private static List<Path> filesOf(Path source) {
    if (!Files.exists(source)) {
      throw new TosailException(source, "there is no such file", "Check the path");
    }
    if (!Files.isDirectory(source)) {
      return List.of(source);
    }
    try (Stream<Path> below = Files.walk(source, FileVisitOption.FOLLOW_LINKS)) {
      Map<String, Path> sorted = new TreeMap<>();
      below
          .filter(file -> Files.isRegularFile(file) && !isHidden(source.relativize(file)))
          .forEach(file -> sorted.put(withNumbersPadded(file) + '\0' + file, file));
      return List.copyOf(sorted.values());
    } catch (IOException e) {
      throw unlisted(source, e);
    } catch (UncheckedIOException e) {
      throw unlisted(source, requireNonNull(e.getCause()));
    }
  }

  private static TosailException unlisted(Path folder, IOException e) {
    return new TosailException(
        folder, "it cannot be listed: " + FileErrors.describe(e), "Check the folders in it", e);
  }

  private static boolean isHidden(Path relative) {
    return Streams.stream(relative).anyMatch(part -> part.toString().startsWith("."));
  }

  private static String withNumbersPadded(Path file) {
    return NUMBER.matcher(file.toString()).replaceAll(n -> Strings.padStart(n.group(), 20, '0'));
  }

  private static String kind(Path file) {
    return MoreFiles.getFileExtension(file).toLowerCase(Locale.ROOT);
  }

  /** Whether the samples are made from photos, and not read from arrays. */
  public boolean arePhotos() {
    return arrays.isEmpty();
  }

  @Override
  public int count() {
    return count;
  }

  @Override
  public List<Tensor> get(int index) {
    return reader.apply(Objects.checkIndex(index, count));
  }

  /** Closes the files that are half read. */
  @Override
  public void close() {
    arrays.forEach(StoredArray::close);
  }
}
