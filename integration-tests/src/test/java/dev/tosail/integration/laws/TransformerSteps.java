package dev.tosail.integration.laws;

import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Exponentials;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.MatMul;
import dev.tosail.ops.Normalize;
import dev.tosail.ops.Power;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Select;
import dev.tosail.ops.Softmax;
import dev.tosail.ops.Unary;
import dev.tosail.ops.WeightedMean;
import dev.tosail.testkit.laws.Draft;
import java.util.List;

/** Draws attention and norms, as models write them and as the first phase leaves them. */
final class TransformerSteps {
  private TransformerSteps() {}

  /** One of the operators that are rounded once. */
  static Node fused(Draft d) {
    Node x = d.operand(d.between(2, 4));
    int last = x.shape().rank() - 1;
    return switch (d.between(0, 3)) {
      case 0 -> d.add(new MatMul(d.oneOf(List.of(1.0, 0.3))), x, values(d, x));
      case 1 -> d.add(new Softmax(d.axisOf(x)), x, mask(d, x, 0, 1));
      case 2 -> {
        Exponentials terms = new Exponentials(last);
        yield d.add(
            new WeightedMean(),
            d.oneIn(2) ? d.add(terms, x) : d.add(terms, x, mask(d, x, 0, 1)),
            values(d, x));
      }
      default -> {
        int axis = d.axisOf(x);
        TensorType channels = x.type().withShape(Shape.of(x.shape().dim(axis)));
        Normalize norm =
            new Normalize(axis, d.between(1, 2), d.oneOf(List.of(1e-5, 0.1)), d.oneIn(2));
        yield d.add(norm, x, d.constant(channels), d.constant(channels));
      }
    };
  }

  static Node writtenNorm(Draft d) {
    Node x = d.operand();
    List<Integer> axes = List.of(d.axisOf(x));
    if (d.oneIn(2)) {
      x = d.add(Binary.SUBTRACT, x, d.add(new Reduce(Reduce.Kind.MEAN, axes), x));
    }
    Reduce total = new Reduce(d.oneOf(List.of(Reduce.Kind.MEAN, Reduce.Kind.SUM)), axes);
    Node squares = d.oneIn(2) ? d.add(new Power(2), x) : d.add(Binary.MULTIPLY, x, x);
    Node square = Formulas.binary(d.builder(), Binary.ADD, d.add(total, squares), 0.01);
    return d.oneIn(2)
        ? d.add(Binary.DIVIDE, x, d.add(Unary.SQRT, square))
        : d.add(Binary.MULTIPLY, d.add(Unary.RSQRT, square), x);
  }

  static Node writtenAttention(Draft d) {
    Node queries = d.operand(3);
    Node scores =
        Formulas.binary(
            d.builder(), Binary.MULTIPLY, d.add(new MatMul(1), queries, values(d, queries)), 0.5);
    Node masked =
        d.oneIn(2)
            ? d.add(Binary.ADD, scores, mask(d, scores, -1e9f, 0))
            : d.add(
                new Select(),
                Formulas.binary(d.builder(), Compare.GREATER, d.like(scores), 0),
                scores,
                Formulas.scalar(d.builder(), scores, d.oneOf(List.of(-1e4, -1e30))));
    Node weights = d.add(new Softmax(2), masked);
    return d.oneIn(4) ? weights : d.add(new MatMul(1), weights, values(d, weights));
  }

  private static Node values(Draft d, Node left) {
    Shape shape = left.shape();
    return d.input(
        left.type()
            .withShape(shape.replace(shape.rank() - 2, shape.rank(), shape.dim(-1), d.size())));
  }

  /** The same for every batch. */
  private static Node mask(Draft d, Node scores, float masked, float kept) {
    Shape shape = scores.shape().with(0, 1);
    float[] values = new float[shape.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = d.oneIn(3) ? masked : kept;
    }
    return d.builder().constant(Tensor.ofFloats(scores.type().withShape(shape), values));
  }
}
