package dev.tosail.internal.prepare;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ops.Cast;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Gather;
import dev.tosail.ops.Reshape;
import dev.tosail.spi.Rule;
import java.util.List;
import java.util.Optional;

/** Indices become int32, since no NPU has int64. */
final class IndexForms {
  static final List<Rule> RULES =
      List.of(IndexForms::narrowLookup, IndexForms::skipIdleCast, IndexForms::widenAfterView);

  private IndexForms() {}

  /** An index that is valid fits, since no axis is longer than an int. */
  private static Optional<Node> narrowLookup(Node node, Builder b) {
    return node.op() instanceof Gather && node.input(1).type().dtype() == DType.INT64
        ? Optional.of(b.add(node.op(), node.input(0), Formulas.cast(b, node.input(1), DType.INT32)))
        : Optional.empty();
  }

  /** So the widening meets the next narrowing, or the program's border. */
  private static Optional<Node> widenAfterView(Node node, Builder b) {
    return node.op() instanceof Reshape && isWidened(node.input(0))
        ? Optional.of(Formulas.cast(b, b.add(node.op(), node.input(0).input(0)), DType.INT64))
        : Optional.empty();
  }

  private static boolean isWidened(Node node) {
    return node.op().equals(new Cast(DType.INT64))
        && !node.input(0).type().values().dtype().isFloat();
  }

  private static Optional<Node> skipIdleCast(Node node, Builder b) {
    if (!(node.op() instanceof Cast cast)) {
      return Optional.empty();
    }
    Node operand = node.input(0);
    if (operand.type().equals(node.type())) {
      return Optional.of(operand);
    }
    return isWidened(operand)
        ? Optional.of(Formulas.cast(b, operand.input(0), cast.to()))
        : Optional.empty();
  }
}
