package dev.tosail.spi;

import dev.tosail.ir.Node;
import java.util.List;
import java.util.function.Function;

/**
 * Maps an exported operator to nodes. Its in-place spelling, with a trailing underscore, follows
 * from it.
 *
 * @param name such as {@code aten.add.Tensor}, or {@code aten.add} for all overloads that have no
 *     binding of their own
 * @param isView whether the results may share memory with the first argument, so that a write to
 *     one changes the other. A view's {@code _copy} spelling follows from it too
 * @param results builds a node for each result. It may leave out the last ones, and then a model
 *     that reads them is refused
 */
public record Binding(String name, boolean isView, Function<Call, List<Node>> results) {
  /** A binding with one result in memory of its own. */
  public static Binding of(String name, Function<Call, Node> result) {
    return new Binding(name, false, result.andThen(List::of));
  }

  /** A binding with one result that may share memory with the first argument. */
  public static Binding view(String name, Function<Call, Node> result) {
    return new Binding(name, true, result.andThen(List::of));
  }
}
