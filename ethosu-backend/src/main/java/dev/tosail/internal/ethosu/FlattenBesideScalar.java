package dev.tosail.internal.ethosu;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.Mul;
import dev.tosail.spi.Rule;
import java.util.Optional;

/**
 * The U55 broadcasts only its second operand. Above four axes, Vela fails to move a single element
 * there, and reads a whole tensor from its address. So such an operator gets one axis.
 */
final class FlattenBesideScalar implements Rule {
  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    if (!(node.op() instanceof IntegerBinary || node.op() instanceof Mul)
        || node.shape().rank() <= 4
        || node.shape().size() == 1
        || node.input(0).shape().size() > 1) {
      return Optional.empty();
    }
    Node flat =
        b.add(
            node.op(),
            node.inputs().stream().map(x -> Formulas.reshape(b, x, x.shape().size())).toList());
    return Optional.of(Formulas.reshape(b, flat, node.shape()));
  }
}
