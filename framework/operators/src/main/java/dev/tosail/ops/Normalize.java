package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.kernels.FloatRows;
import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * The layer, group, instance and RMS norms. The channels on an axis form groups. Each group, with
 * all the axes after it, is brought to a mean square of 1. A gain {@code [C]} and a bias {@code
 * [C]} follow.
 *
 * @param axis the axis of the channels
 * @param groups how many groups they form
 * @param epsilon what is added to the mean square, which must be positive
 * @param centred whether the mean is taken away first
 */
public record Normalize(int axis, int groups, double epsilon, boolean centred)
    implements Weighted, Expandable {
  /** The values that are normalized together, as rows on the last axis. */
  public Shape rows(Shape input) {
    int length = input.size(axis, input.rank()) / groups;
    return groups == 1
        ? input.replace(axis, input.rank(), length)
        : input.replace(axis, input.rank(), groups, length);
  }

  /** For each row, what it is divided by. */
  public double[] deviations(Tensor x) {
    return kernel(x.shape()).deviations(x.borrowFloats(), centred, epsilon);
  }

  private FloatRows kernel(Shape input) {
    int length = rows(input).dim(-1);
    return new FloatRows(input.size() / length, length);
  }

  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireCount(in, 3);
    Operands.requireFloats(in);
    Operands.requireAxis(in.get(0), axis);
    Shape channels = Shape.of(in.get(0).shape().dim(axis));
    checkArgument(
        groups > 0 && channels.size() % groups == 0,
        "%s groups do not divide the channels",
        groups);
    checkArgument(rows(in.get(0).shape()).dim(-1) > 0, "there is nothing to normalize");
    checkArgument(epsilon >= 0, "epsilon is negative");
    checkArgument(
        in.get(1).shape().equals(channels) && in.get(2).shape().equals(channels),
        "the gain or the bias does not fit");
    return in.get(0);
  }

  @Override
  public int channelAxis(int rank) {
    return axis;
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return Weighted.super.eval(in);
  }

  @Override
  public UnaryOperator<Tensor> bind(TensorType input, Tensor gain, Tensor bias) {
    float[] gains = gain.borrowFloats();
    float[] biases = bias.borrowFloats();
    FloatRows rows = kernel(input.shape());
    int plane = input.shape().size(axis + 1, input.shape().rank());
    return x ->
        Tensor.ofFloats(
            input, rows.normalized(x.borrowFloats(), centred, epsilon, plane, gains, biases));
  }

  @Override
  public Node expand(List<Node> in, Builder b) {
    Shape shape = in.get(0).shape();
    Node x = Formulas.reshape(b, in.get(0), rows(shape));
    Reduce mean = new Reduce(Reduce.Kind.MEAN, List.of(x.shape().rank() - 1));
    if (centred) {
      x = b.add(Binary.SUBTRACT, x, b.add(mean, x));
    }
    Node square =
        Formulas.binary(b, Binary.ADD, b.add(mean, b.add(Binary.MULTIPLY, x, x)), epsilon);
    Node result = Formulas.reshape(b, b.add(Binary.MULTIPLY, x, b.add(Unary.RSQRT, square)), shape);
    Shape channels = Shape.ones(shape.rank()).with(axis, shape.dim(axis));
    if (!Formulas.isFilledWith(in.get(1), 1)) {
      result = b.add(Binary.MULTIPLY, result, Formulas.reshape(b, in.get(1), channels));
    }
    return Formulas.isFilledWith(in.get(2), 0)
        ? result
        : b.add(Binary.ADD, result, Formulas.reshape(b, in.get(2), channels));
  }
}
