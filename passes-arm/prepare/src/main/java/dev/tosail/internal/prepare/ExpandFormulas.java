package dev.tosail.internal.prepare;

import com.google.auto.service.AutoService;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ops.Composite;
import dev.tosail.ops.GraphProperties;
import dev.tosail.spi.Contract;
import dev.tosail.spi.Pass;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.Phase;
import java.util.List;
import java.util.Optional;

/**
 * Replaces each operator that is only a formula by that formula, so that its steps are quantized
 * and lowered like any others.
 */
@AutoService(Pass.class)
public final class ExpandFormulas implements Pass {
  @Override
  public String id() {
    return "expand-formulas";
  }

  @Override
  public Contract contract() {
    return Contract.in(Phase.PREPARE).giving(GraphProperties.EXPANDED);
  }

  @Override
  public Graph run(Graph graph, PassContext context) {
    return context.rewrite(graph, List.of(ExpandFormulas::expand));
  }

  private static Optional<Node> expand(Node node, Builder b) {
    return node.op() instanceof Composite formula
        ? Optional.of(formula.expand(node.inputs(), b))
        : Optional.empty();
  }
}
