package dev.tosail.internal.ethosu;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Transpose;
import dev.tosail.spi.Rule;
import java.util.Optional;

/**
 * Makes one transpose of two in a row. Vela would do so even across an IDENTITY, and would lose the
 * first if it is an output.
 */
final class ComposeTransposes implements Rule {
  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    if (node.op() instanceof Transpose second && node.input(0).op() instanceof Transpose first) {
      return Optional.of(
          Formulas.transpose(b, node.input(0).input(0), first.order().then(second.order())));
    }
    return Optional.empty();
  }
}
