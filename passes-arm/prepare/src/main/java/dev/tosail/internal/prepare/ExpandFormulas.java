package dev.tosail.internal.prepare;

import com.google.auto.service.AutoService;
import com.google.common.collect.ImmutableList;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ops.Composite;
import dev.tosail.ops.GraphProperties;
import dev.tosail.ops.Weighted;
import dev.tosail.spi.Contract;
import dev.tosail.spi.Pass;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.Phase;
import dev.tosail.spi.Rule;
import dev.tosail.spi.Target;
import java.util.List;
import java.util.Optional;

/**
 * Replaces each operator that is only a formula by that formula, so that its steps are quantized
 * and lowered like any others. A formula with weights first takes in the batch norm behind it,
 * which could not reach them afterwards.
 */
@AutoService(Pass.class)
public final class ExpandFormulas implements Pass {
  private static final List<Rule> FUSING =
      ImmutableList.<Rule>builder()
          .addAll(FoldConstants.RULES)
          .add(ExpandFormulas::fuseIntoLayer)
          .build();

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
    boolean hasLayers = graph.nodes().stream().anyMatch(ExpandFormulas::isLayer);
    Graph fused = hasLayers ? context.rewrite(graph, FUSING) : graph;
    return context.rewrite(fused, List.of((node, b) -> expand(node, b, context.target())));
  }

  private static boolean isLayer(Node node) {
    return node.op() instanceof Composite && node.op() instanceof Weighted;
  }

  private static Optional<Node> fuseIntoLayer(Node node, Builder b) {
    return !node.inputs().isEmpty() && isLayer(node.input(0))
        ? FuseAffine.intoLayer(node, b)
        : Optional.empty();
  }

  private static Optional<Node> expand(Node node, Builder b, Target target) {
    return node.op() instanceof Composite formula
        ? Optional.of(formula.expandFor(target, node.inputs(), b))
        : Optional.empty();
  }
}
