package dev.tosail.internal.tuning;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reshape;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.Mul;
import dev.tosail.ops.tosa.Rescale;
import dev.tosail.spi.PassContext;
import java.util.List;
import java.util.Optional;

/**
 * A reshape is a copy if its operand has another reader, as the skip path round a 1D convolution or
 * a linear layer is. So the sum or product that joins the paths is computed in the layers' shape:
 *
 * <pre>
 * x + reshape(conv(reshape(x)))   becomes   reshape(reshape(x) + conv(reshape(x)))
 * </pre>
 */
final class ReshapesAtForks implements PassContext.Mapper {
  private final Graph graph;

  ReshapesAtForks(Graph graph) {
    this.graph = graph;
  }

  @Override
  public Node map(Node original, Node rebuilt, Builder b) {
    return isJoin(original) && isJoin(rebuilt) && graph.readers(original.input(0)).size() == 1
        ? shapeOfLayers(original).map(shape -> computeIn(shape, rebuilt, b)).orElse(rebuilt)
        : rebuilt;
  }

  /** Whether a node ends rescale, rescale, operator, rescale, in which nothing is broadcast. */
  private static boolean isJoin(Node node) {
    if (!isUniformRescale(node)) {
      return false;
    }
    Node joined = node.input(0);
    return (joined.op() instanceof IntegerBinary || joined.op() instanceof Mul)
        && joined.inputs().stream()
            .allMatch(wide -> isUniformRescale(wide) && wide.shape().equals(node.shape()));
  }

  private static boolean isUniformRescale(Node node) {
    return node.op() instanceof Rescale rescale && !rescale.isPerChannel();
  }

  /** The shape from which one operand comes, and into which another reader puts the other. */
  private Optional<Shape> shapeOfLayers(Node join) {
    List<Node> operands = join.input(0).inputs().stream().map(wide -> wide.input(0)).toList();
    for (int branch = 0; branch < 2; branch++) {
      if (operands.get(branch).op() instanceof Reshape) {
        Shape shape = operands.get(branch).input(0).shape();
        Reshape forked = new Reshape(shape);
        if (graph.readers(operands.get(1 - branch)).stream()
            .anyMatch(reader -> reader.op().equals(forked))) {
          return Optional.of(shape);
        }
      }
    }
    return Optional.empty();
  }

  private static Node computeIn(Shape shape, Node join, Builder b) {
    Node joined = join.input(0);
    List<Node> operands =
        joined.inputs().stream()
            .map(wide -> b.add(wide.op(), Formulas.reshape(b, wide.input(0), shape)))
            .toList();
    return Formulas.reshape(
        b, b.addLike(join.type(), join.op(), b.add(joined.op(), operands)), join.shape());
  }
}
