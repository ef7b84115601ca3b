package dev.tosail.internal.prepare;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.MatMul;
import dev.tosail.ops.Movement;
import dev.tosail.ops.Reshape;
import dev.tosail.spi.Rule;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/** A positive factor before or after a product of matrices becomes part of it, where it is free. */
final class ProductForms {
  static final List<Rule> RULES = List.of(ProductForms::factorAfter, ProductForms::factorBefore);

  private ProductForms() {}

  private static Optional<Node> factorAfter(Node node, Builder b) {
    if (!isScaling(node)) {
      return Optional.empty();
    }
    Node operand = node.input(0);
    Node product = operand.op() instanceof Reshape ? operand.input(0) : operand;
    return product.op() instanceof MatMul op && b.hasOneUse(operand) && b.hasOneUse(product)
        ? Optional.of(
            Formulas.reshape(
                b, b.at(product.origin()).add(scaled(op, node), product.inputs()), node.shape()))
        : Optional.empty();
  }

  private static Optional<Node> factorBefore(Node node, Builder b) {
    if (!(node.op() instanceof MatMul product)) {
      return Optional.empty();
    }
    for (int i = 0; i < 2; i++) {
      Deque<Node> movements = new ArrayDeque<>();
      Node source = node.input(i);
      for (;
          source.op() instanceof Movement && source.inputs().size() == 1;
          source = source.input(0)) {
        movements.push(source);
      }
      if (isScaling(source)) {
        Node operand = source.input(0);
        for (Node movement : movements) {
          operand = movement.withInputs(List.of(operand));
        }
        List<Node> operands = new ArrayList<>(node.inputs());
        operands.set(i, operand);
        return Optional.of(b.add(scaled(product, source), operands));
      }
    }
    return Optional.empty();
  }

  private static boolean isScaling(Node node) {
    double factor = node.op() == Binary.MULTIPLY ? Constants.scalar(node.input(1)).orElse(0) : 0;
    return factor > 0 && Double.isFinite(factor);
  }

  private static MatMul scaled(MatMul product, Node scaling) {
    return new MatMul(product.factor() * Constants.scalar(scaling.input(1)).orElseThrow());
  }
}
