package dev.tosail.internal.prepare;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Cast;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Select;
import dev.tosail.ops.Softmax;
import dev.tosail.spi.Rule;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Masks take the forms that can be quantized. */
final class MaskForms {
  static final List<Rule> RULES = List.of(MaskForms::maskToNumbers);

  /** A fill that is this low means that a softmax is to ignore the element. */
  private static final double IGNORED = -1e4;

  /** This far below the others, an element's share of a softmax is beneath float32's precision. */
  private static final double MARGIN = 16;

  private MaskForms() {}

  private static Optional<Node> maskToNumbers(Node node, Builder b) {
    return node.op() instanceof Cast cast
            && cast.to().isFloat()
            && node.input(0).type().dtype() == DType.BOOL
        ? Optional.of(
            b.add(
                new Select(),
                node.input(0),
                Formulas.scalar(b, node, 1),
                Formulas.scalar(b, node, 0)))
        : Optional.empty();
  }

  /** No range holds both the scores and minus infinity, so the fill goes just below the scores. */
  static Optional<Node> softenFill(Node node, Builder b) {
    if (!(node.op() instanceof Softmax softmax && node.input(0).op() instanceof Select)) {
      return Optional.empty();
    }
    List<Node> operands = new ArrayList<>(node.input(0).inputs());
    for (int fill = 1; fill <= 2; fill++) {
      Node scores = operands.get(3 - fill);
      if (Constants.scalar(operands.get(fill)).orElse(0) <= IGNORED
          && scores.constant().isEmpty()
          && scores.shape().size() > 0) {
        Node lowest = b.add(new Reduce(Reduce.Kind.MIN, List.of(softmax.axis())), scores);
        operands.set(fill, Formulas.binary(b, Binary.ADD, lowest, -MARGIN));
        return Optional.of(b.add(softmax, b.add(new Select(), operands)));
      }
    }
    return Optional.empty();
  }
}
