package dev.tosail.internal.ethosu;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.Mul;
import dev.tosail.ops.tosa.Rescale;
import dev.tosail.spi.PassContext;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Gives each binary operator its own copy of a RESCALE that widens an operand to int32. Vela fuses
 * such a RESCALE into its reader only if it has no other, and int32 in memory is slow.
 */
final class UnshareRescales implements PassContext.Mapper {
  private final Set<Node> shared = new HashSet<>();

  UnshareRescales(Graph graph) {
    for (Node node : graph.nodes()) {
      if (node.op() instanceof Rescale rescale
          && rescale.to() == DType.INT32
          && node.input(0).type().dtype().bits() <= Short.SIZE
          && graph.readers(node).size() > 1) {
        shared.add(node);
      }
    }
  }

  @Override
  public Node map(Node original, Node rebuilt, Builder b) {
    if (!(original.op() instanceof IntegerBinary || original.op() instanceof Mul)) {
      return rebuilt;
    }
    return rebuilt.withInputs(
        IntStream.range(0, rebuilt.inputs().size())
            .mapToObj(
                i -> shared.contains(original.input(i)) ? copy(rebuilt.input(i)) : rebuilt.input(i))
            .toList());
  }

  private static Node copy(Node node) {
    return new Node(node.op(), node.inputs(), node.types(), node.origin());
  }
}
