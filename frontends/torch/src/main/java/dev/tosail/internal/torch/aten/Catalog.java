package dev.tosail.internal.torch.aten;

import com.google.common.base.Splitter;
import dev.tosail.ir.Node;
import dev.tosail.spi.Binding;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * Collects bindings. Names come without their namespace, and those with one meaning in one string.
 */
final class Catalog {
  private final String namespace;
  private final List<Binding> bindings;
  private final List<String> limits;

  Catalog() {
    this("aten", new ArrayList<>(), new ArrayList<>());
  }

  private Catalog(String namespace, List<Binding> bindings, List<String> limits) {
    this.namespace = namespace;
    this.bindings = bindings;
    this.limits = limits;
  }

  /** The same collection, for names of another namespace than {@code aten}. */
  Catalog in(String other) {
    return new Catalog(other, bindings, limits);
  }

  void add(String names, Function<Call, Node> result) {
    addSeveral(names, result.andThen(List::of));
  }

  void addView(String names, Function<Call, Node> result) {
    addViews(names, result.andThen(List::of));
  }

  void addSeveral(String names, Function<Call, List<Node>> results) {
    bind(names, /* isView= */ false, results);
  }

  void addViews(String names, Function<Call, List<Node>> results) {
    bind(names, /* isView= */ true, results);
  }

  /** Says which forms of some operators their bindings refuse. */
  void limit(String sentence) {
    limits.add(sentence);
  }

  List<String> limits() {
    return List.copyOf(limits);
  }

  private void bind(String names, boolean isView, Function<Call, List<Node>> results) {
    for (String name : Splitter.on(' ').split(names)) {
      bindings.add(new Binding(namespace + "." + name, isView, results));
    }
  }

  List<Binding> bindings() {
    return List.copyOf(bindings);
  }
}
