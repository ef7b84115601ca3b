package dev.tosail.internal.compiler.samples;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import com.google.common.collect.Streams;
import dev.tosail.spi.TosailException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Decides which of the arrays in a file belong to which of a model's inputs. */
final class ArrayNames {
  /** No name, or the one that {@code numpy.savez} makes up. */
  private static final Pattern UNNAMED = Pattern.compile("(arr_\\d+)?");

  /** The inputs of a program that has no names for them. They take a file's first arrays. */
  private static final Pattern NUMBERED = Pattern.compile("input\\d+");

  private ArrayNames() {}

  /** For each input, its arrays. Others, such as labels, are left out. */
  static ListMultimap<String, StoredArray> assign(
      Path source, List<StoredArray> arrays, List<String> inputs) {
    ListMultimap<String, StoredArray> named = Multimaps.index(arrays, StoredArray::name);
    Set<String> names = named.keySet();
    if (names.containsAll(inputs)) {
      return named;
    }
    if (arrays.size() >= inputs.size() && names.stream().allMatch(UNNAMED.asMatchPredicate())) {
      return byPosition(arrays, inputs);
    }
    boolean numbered =
        inputs.stream().allMatch(NUMBERED.asMatchPredicate().and(name -> !names.contains(name)));
    if (names.size() >= inputs.size() && (numbered || names.size() == 1)) {
      ListMultimap<String, StoredArray> inOrder = ArrayListMultimap.create();
      Streams.forEachPair(
          inputs.stream(), names.stream(), (input, name) -> inOrder.putAll(input, named.get(name)));
      return inOrder;
    }
    throw missing(source, inputs, names);
  }

  /**
   * Arrays without names are the arguments of one call, or of several in turn, as in a list of
   * (image, label) pairs. A call's length is the shortest with which the shapes repeat.
   */
  private static ListMultimap<String, StoredArray> byPosition(
      List<StoredArray> arrays, List<String> inputs) {
    int length =
        IntStream.rangeClosed(inputs.size(), arrays.size())
            .filter(period -> repeats(arrays, period))
            .findFirst()
            .orElseThrow();
    ListMultimap<String, StoredArray> assigned = ArrayListMultimap.create();
    for (List<StoredArray> call : Lists.partition(arrays, length)) {
      Streams.forEachPair(inputs.stream(), call.stream(), assigned::put);
    }
    return assigned;
  }

  private static boolean repeats(List<StoredArray> arrays, int period) {
    return arrays.size() % period == 0
        && IntStream.range(period, arrays.size())
            .allMatch(i -> areAlike(arrays.get(i).dims(), arrays.get(i - period).dims()));
  }

  /** The last batch may be shorter. */
  private static boolean areAlike(List<Integer> a, List<Integer> b) {
    return a.size() == b.size()
        && IntStream.range(1, a.size()).allMatch(i -> a.get(i).equals(b.get(i)));
  }

  static TosailException missing(Path source, List<String> inputs, Set<String> names) {
    String input = inputs.stream().filter(name -> !names.contains(name)).findFirst().orElseThrow();
    String present = names.stream().filter(name -> !name.isEmpty()).limit(8).collect(joining(", "));
    return new TosailException(
        source,
        "it has no array for the input " + input + (present.isEmpty() ? "" : ", only " + present),
        inputs.stream()
            .map(name -> name + "=...")
            .collect(
                joining(", ", "Name each array after its input, as in numpy.savez(file, ", ")")));
  }
}
