package dev.tosail.internal.ethosu;

import com.google.common.collect.Lists;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ops.Formulas;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Applies an operator piece by piece, where an axis is too long for one operation. */
final class Pieces {
  private static final int LONGEST_LIST = 64;

  private Pieces() {}

  /** Joins, along the result's axis, what becomes of slices of at most a length. */
  static Node map(
      Builder b, Node x, int axis, int longest, int resultAxis, UnaryOperator<Node> operation) {
    int length = x.shape().dim(axis);
    List<Node> results = new ArrayList<>();
    for (int start = 0; start < length; start += longest) {
      results.add(
          operation.apply(Formulas.slice(b, x, axis, start, Math.min(longest, length - start))));
    }
    // In a tree, so that no list grows beyond TOSA's limit.
    while (results.size() > 1) {
      results =
          Lists.partition(results, LONGEST_LIST).stream()
              .map(group -> Formulas.concat(b, group, resultAxis))
              .toList();
    }
    return results.get(0);
  }
}
