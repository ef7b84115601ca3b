package dev.tosail.integration.fuzz;

import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.DoubleStream;

/**
 * Changes the values of a document and leaves it well formed, so that the change reaches the
 * importer.
 */
final class JsonMutator {
  /** A tensor whose sizes and strides differ in number is refused at once. */
  private static final Set<String> PER_AXIS = Set.of("sizes", "strides");

  private final Mutator dice;
  private List<JsonTree> all = List.of();

  JsonMutator(Mutator dice) {
    this.dice = dice;
  }

  byte[] document(byte[] text) throws IOException {
    JsonTree root = JsonTree.parse(text);
    for (int left = dice.changes(); left > 0; left--) {
      all = root.all();

      switch (dice.below(12)) {
        case 0, 1 -> change(JsonMutator::isNumber, this::renumber);
        case 2, 3 -> change(JsonMutator::isNumber, this::renumberEverywhere);
        case 4, 5 ->
            change(
                tree -> tree.key.equals("arg"),
                tree ->
                    renumber(
                        dice.pick(
                            tree.all().stream().filter(part -> part.children.isEmpty()).toList())));
        case 6 ->
            change(
                tree -> tree.children.stream().anyMatch(child -> child.key.equals("dtype")),
                this::rerank);
        case 7 -> change(tree -> tree.value == JsonToken.START_ARRAY, this::resize);
        case 8 -> change(tree -> true, this::resize);
        case 9 ->
            change(
                tree -> tree.value instanceof String,
                tree -> tree.value = dice.text((String) tree.value));
        case 10 -> change(tree -> Set.of("arg", "name", "dtype").contains(tree.key), this::imitate);
        default ->
            change(
                tree -> true, dice.oneIn(2) ? this::imitate : tree -> tree.become(dice.pick(all)));
      }
    }
    return root.all().stream().anyMatch(JsonMutator::needsALargeHeap)
        ? document(text)
        : root.print();
  }

  /**
   * A model whose tensors are large and within the limit is a good one, which may take any memory.
   */
  private static boolean needsALargeHeap(JsonTree tree) {
    if (!tree.key.equals("sizes") || tree.value != JsonToken.START_ARRAY) {
      return false;
    }
    double[] sizes =
        tree.all().stream()
            .filter(JsonMutator::isNumber)
            .mapToDouble(size -> Math.max(1, ((Number) size.value).doubleValue()))
            .toArray();
    double elements = DoubleStream.of(sizes).reduce(1, (a, b) -> a * b);
    return elements <= Integer.MAX_VALUE
        && (elements > 1 << 22 || DoubleStream.of(sizes).anyMatch(size -> size > 1 << 12));
  }

  private void change(Predicate<JsonTree> where, Consumer<JsonTree> how) {
    List<JsonTree> places = all.stream().filter(where).toList();
    if (!places.isEmpty()) {
      how.accept(dice.pick(places));
    }
  }

  private static boolean isNumber(JsonTree tree) {
    return tree.value instanceof Number
        && (tree.key.startsWith("as_") || tree.key.endsWith("_val"));
  }

  private void renumber(JsonTree tree) {
    if (tree.value instanceof Long number) {
      tree.value = dice.near(number);
    } else if (tree.value instanceof Boolean flag) {
      tree.value = !flag;
    } else if (tree.value instanceof Double) {
      tree.value = dice.real();
    }
  }

  /** The shapes of a call's operands and results then still fit each other. */
  private void renumberEverywhere(JsonTree tree) {
    Object old = tree.value;
    renumber(tree);
    all.stream()
        .filter(other -> isNumber(other) && other.value.equals(old))
        .forEach(other -> other.value = tree.value);
  }

  private void rerank(JsonTree tensor) {
    int kept = dice.below(6);
    for (JsonTree list : tensor.children) {
      if (PER_AXIS.contains(list.key) && kept < list.children.size()) {
        list.children.subList(kept, list.children.size()).clear();
      } else if (PER_AXIS.contains(list.key) && !list.children.isEmpty()) {
        list.children.add(list.children.get(0));
      }
    }
  }

  private void resize(JsonTree tree) {
    if (tree.children.isEmpty()) {
      tree.value = JsonToken.VALUE_NULL;
    } else if (dice.oneIn(3)) {
      tree.children.add(dice.pick(tree.children));
    } else {
      tree.children.remove(dice.below(tree.children.size()));
    }
  }

  /** Takes a value that has the same key elsewhere. */
  private void imitate(JsonTree tree) {
    change(other -> other.key.equals(tree.key), tree::become);
  }
}
