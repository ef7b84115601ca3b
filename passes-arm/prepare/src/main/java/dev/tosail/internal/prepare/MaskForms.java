package dev.tosail.internal.prepare;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ops.Cast;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Select;
import dev.tosail.spi.Rule;
import java.util.List;
import java.util.Optional;

/** Masks take the forms that can be quantized. */
final class MaskForms {
  static final List<Rule> RULES = List.of(MaskForms::maskToNumbers);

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
}
