package dev.tosail.internal.permuteremoval;

import com.google.auto.service.AutoService;
import com.google.common.collect.ImmutableList;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ops.Relayout;
import dev.tosail.ops.Reshape;
import dev.tosail.ops.Simplifications;
import dev.tosail.ops.Transpose;
import dev.tosail.spi.Contract;
import dev.tosail.spi.Pass;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.Phase;
import dev.tosail.spi.Rule;
import java.util.List;
import java.util.Optional;

/**
 * Lowering wraps each layer in transposes, and models bring their own. Most cancel once the
 * operators between them are computed in another axis order:
 *
 * <pre>
 * conv - transpose - table - add - transpose - conv   becomes   conv - table - add - conv
 *                            |                                                 |
 *                         constant                                      constant, permuted
 * </pre>
 *
 * Each operator says itself how it is reordered, and which operands stay untouched. The orders are
 * chosen first, without changing the graph, and then applied in one sweep. The bytes that
 * transposes move never grow. Reshapes are left alone, and end a region.
 */
@AutoService(Pass.class)
public final class RemovePermutes implements Pass {
  private static final List<Rule> TIDYING =
      ImmutableList.<Rule>builder()
          .addAll(Simplifications.MOVEMENTS)
          .add(RemovePermutes::toReshape, FlattenedTranspose::foldIntoWeights)
          .build();

  @Override
  public String id() {
    return "permute-removal";
  }

  @Override
  public Contract contract() {
    return Contract.in(Phase.LAYOUT);
  }

  @Override
  public Graph run(Graph graph, PassContext context) {
    Graph reordered = Relayout.apply(graph, new RegionSearch(new Layout(graph)).run(), context);
    return context.rewrite(context.rebuild(reordered, new SharedTransposes()), TIDYING);
  }

  private static Optional<Node> toReshape(Node node, Builder b) {
    return node.op() instanceof Transpose transpose
            && transpose.order().keepsMemoryOrder(node.input(0).shape())
        ? Optional.of(b.addLike(node.type(), new Reshape(node.shape()), node.input(0)))
        : Optional.empty();
  }
}
