package dev.tosail.internal.prepare;

import com.google.auto.service.AutoService;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Bitwise;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Exponentials;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.MatMul;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Reshape;
import dev.tosail.ops.Select;
import dev.tosail.ops.Softmax;
import dev.tosail.ops.WeightedMean;
import dev.tosail.spi.Contract;
import dev.tosail.spi.Pass;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.Phase;
import java.util.List;
import java.util.Optional;

/**
 * Gives attention a form that survives quantization, however the model spells it:
 *
 * <pre>
 * softmax(scores + mask) @ v   becomes   weighted_mean(exponentials(scores, kept), v)
 * </pre>
 *
 * A mask no longer sets the range of the scores, and masked positions get no weight at all. Small
 * probabilities are not rounded away, since the division comes last. The one change of value is
 * that a row which is all minus infinity gives 0 and not NaN.
 */
@AutoService(Pass.class)
public final class FuseAttention implements Pass {
  @Override
  public String id() {
    return "fuse-attention";
  }

  @Override
  public Contract contract() {
    return Contract.in(Phase.PREPARE).changingValues();
  }

  @Override
  public Graph run(Graph graph, PassContext context) {
    if (graph.nodes().stream().noneMatch(node -> node.op() instanceof Softmax)) {
      return graph;
    }
    // The guard reads the scores too, so it must be gone before readers are counted.
    Graph unguarded = context.rewrite(graph, List.of(FuseAttention::dropGuard));
    Graph fused = context.rewrite(unguarded, List.of(FuseAttention::divideLast));
    Graph masked =
        context.rewrite(fused, List.of(new SoftmaxMasks(MaskInputs.find(fused, context))));
    return context.rewrite(masked, Canonicalize.RULES);
  }

  /**
   * PyTorch's guard against a row that is all masked: {@code where(all(x == -inf), 0, softmax(x))}.
   */
  private static Optional<Node> dropGuard(Node node, Builder b) {
    if (!(node.op() instanceof Select && node.input(2).op() instanceof Softmax softmax)
        || !Formulas.isFilledWith(node.input(1), 0)) {
      return Optional.empty();
    }
    Node scores = node.input(2).input(0);
    return negated(node.input(0))
        .filter(any -> any.op().equals(new Reduce(Reduce.Kind.MAX, List.of(softmax.axis()))))
        .flatMap(any -> negated(any.input(0)))
        .filter(test -> test.op() == Compare.EQUAL && test.input(0).equals(scores))
        .filter(test -> Formulas.isFilledWith(test.input(1), Float.NEGATIVE_INFINITY))
        .map(test -> node.input(2));
  }

  private static Optional<Node> negated(Node node) {
    return node.op() == Bitwise.XOR && Formulas.isFilledWith(node.input(1), 1)
        ? Optional.of(node.input(0))
        : Optional.empty();
  }

  private static Optional<Node> divideLast(Node node, Builder b) {
    if (!(node.op() instanceof MatMul product) || !b.hasOneUse(node.input(0))) {
      return Optional.empty();
    }
    Node left = node.input(0);
    Node weights = left.op() instanceof Reshape ? left.input(0) : left;
    if (!(weights.op() instanceof Softmax softmax)
        || softmax.axis() != weights.shape().rank() - 1
        || weights.shape().dim(-1) != left.shape().dim(-1)
        || !b.hasOneUse(weights)) {
      return Optional.empty();
    }
    Node terms = b.at(weights.origin()).add(new Exponentials(softmax.axis()), weights.inputs());
    Node mean = b.add(new WeightedMean(), Formulas.reshape(b, terms, left.shape()), node.input(1));
    return Optional.of(Formulas.binary(b, Binary.MULTIPLY, mean, product.factor()));
  }
}
