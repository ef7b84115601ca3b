package dev.tosail.internal.torch.aten;

import com.google.common.base.Splitter;
import dev.tosail.ir.Node;
import dev.tosail.spi.Binding;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * Collects bindings. Names come without {@code aten.}, and those with one meaning in one string.
 */
final class Catalog {
  private final List<Binding> bindings = new ArrayList<>();
  private final List<String> limits = new ArrayList<>();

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
      bindings.add(new Binding("aten." + name, isView, results));
    }
  }

  List<Binding> bindings() {
    return List.copyOf(bindings);
  }
}
