package dev.tosail.internal.ethosu;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ops.Reshape;
import dev.tosail.ops.Transpose;
import dev.tosail.ops.tosa.Identity;
import dev.tosail.spi.PassContext;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Vela moves a TRANSPOSE ahead of a RESHAPE, even if that loses an output, and even if the U55
 * cannot run it there. An IDENTITY between the two prevents that, and Vela removes it later.
 */
final class ShieldTransposes implements PassContext.Mapper {
  private final Set<Node> keptApart = new HashSet<>();

  ShieldTransposes(Graph graph, Npu npu) {

    for (Node node : graph.nodes()) {
      if ((node.op() instanceof Reshape || node.op() instanceof Transpose)
          && (npu.isLikeU55() || graph.isResult(node) || keptApart.contains(node.input(0)))) {
        keptApart.add(node);
      }
    }
  }

  @Override
  public Node map(Node original, Node rebuilt, Builder b) {
    return original.op() instanceof Transpose && keptApart.contains(original.input(0))
        ? rebuilt.withInputs(List.of(b.add(new Identity(), rebuilt.input(0))))
        : rebuilt;
  }
}
