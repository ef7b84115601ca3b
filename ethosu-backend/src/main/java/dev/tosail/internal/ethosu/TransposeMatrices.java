package dev.tosail.internal.ethosu;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Reshape;
import dev.tosail.ops.Transpose;
import dev.tosail.ops.tosa.IntegerMatMul;
import dev.tosail.spi.Rule;
import java.util.List;
import java.util.Optional;

/**
 * Vela loses an output that reaches a MATMUL through a RESHAPE, a TRANSPOSE and another RESHAPE, as
 * a cache of keys does. Where the reshapes only add and drop a batch of 1, they are left out.
 */
final class TransposeMatrices implements Rule {
  private static final Transpose IN_A_BATCH = new Transpose(Permutation.of(0, 1, 3, 2));

  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    if (!(node.op() instanceof IntegerMatMul)) {
      return Optional.empty();
    }
    List<Node> operands = node.inputs().stream().map(x -> direct(x, b)).toList();
    return operands.equals(node.inputs())
        ? Optional.empty()
        : Optional.of(node.withInputs(operands));
  }

  private static Node direct(Node operand, Builder b) {
    if (!(operand.op() instanceof Reshape && operand.input(0).op().equals(IN_A_BATCH))) {
      return operand;
    }
    Node batch = operand.input(0).input(0);
    Permutation swap = Permutation.of(0, 2, 1);
    Shape matrices = swap.apply(operand.shape());
    return batch.op() instanceof Reshape
            && batch.shape().equals(matrices.replace(0, 0, 1))
            && batch.input(0).shape().equals(matrices)
        ? b.add(new Transpose(swap), batch.input(0))
        : operand;
  }
}
