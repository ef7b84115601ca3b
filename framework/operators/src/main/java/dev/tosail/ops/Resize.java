package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Ints;
import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * Samples NHWC on a regular grid, as TOSA's {@code RESIZE} does. Beyond the border, the border
 * repeats.
 *
 * @param linear whether the two nearest pixels of each axis are blended, or else the nearest taken
 */
public record Resize(boolean linear, Axis height, Axis width) implements Expandable {
  /** Result {@code i} of {@code count} lies at {@code (offset + i * step) / unit} in the input. */
  public record Axis(int count, int unit, int step, int offset) {
    /** Checks that the numbers describe a grid. */
    public Axis {
      checkArgument(count > 0 && unit > 0 && step > 0, "a count, unit or step is not positive");
    }

    /** How far the last result lies beyond the last input, in units. */
    public int border(int size) {
      return offset + (count - 1) * step - (size - 1) * unit;
    }

    /** Whether TOSA allows these numbers at level 8K, for an input of a size. */
    public boolean suitsTosa(int size) {
      return Math.max(size, count) < 16384
          && unit <= Math.min(2048, 256 * step)
          && step < 16 * unit
          && offset >= -unit
          && offset < 16 * unit
          && border(size) >= -16 * unit
          && border(size) < unit;
    }

    /** The input that is nearest to a result. A tie goes to the later one. */
    public int nearest(int result, int size) {
      return neighbour(result, 2 * past(result) >= unit ? 1 : 0, size);
    }

    private int neighbour(int result, int side, int size) {
      return Ints.constrainToRange(Math.floorDiv(offset + result * step, unit) + side, 0, size - 1);
    }

    /** The units by which a result lies past the input before it. */
    private int past(int result) {
      return Math.floorMod(offset + result * step, unit);
    }
  }

  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireFloats(in);
    return in.get(0).withShape(shape(Operands.only(in).shape()));
  }

  /** The result's shape. */
  public Shape shape(Shape image) {
    checkArgument(image.rank() == 4 && image.size() > 0, "%s is no image", image);
    return image.replace(1, 3, height.count, width.count);
  }

  /** What the weights of the blended pixels add up to. */
  public int total() {
    return linear ? height.unit * width.unit : 1;
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    double[] sums = weightedSums(in.get(0));
    float[] values = new float[sums.length];
    for (int i = 0; i < sums.length; i++) {
      values[i] = (float) (sums[i] / total());
    }
    return Tensor.ofFloats(infer(Operands.typesOf(in)), values);
  }

  /** Each result times {@link #total}, of the stored elements. For codes, they are exact. */
  public double[] weightedSums(Tensor image) {
    Shape shape = image.shape();
    float[] stored = image.borrowFloats();
    double[] rows =
        along(height, shape.dim(0), shape.dim(1), shape.size(2, 4), index -> stored[index]);
    return along(width, shape.dim(0) * height.count, shape.dim(2), shape.dim(3), i -> rows[i]);
  }

  private double[] along(Axis axis, int outer, int size, int inner, IntToDoubleFunction input) {
    double[] sums = new double[outer * axis.count * inner];
    for (int line = 0; line < outer * axis.count; line++) {
      int result = line % axis.count;
      int first = line / axis.count * size;
      int low =
          (first + (linear ? axis.neighbour(result, 0, size) : axis.nearest(result, size))) * inner;
      int high = (first + axis.neighbour(result, 1, size)) * inner;
      int past = axis.past(result);
      for (int i = 0; i < inner; i++) {
        double near = input.applyAsDouble(low + i);
        sums[line * inner + i] =
            linear ? near * (axis.unit - past) + input.applyAsDouble(high + i) * past : near;
      }
    }
    return sums;
  }

  @Override
  public Node expand(List<Node> in, Builder b) {
    return expand(expand(in.get(0), 1, height, b), 2, width, b);
  }

  private Node expand(Node x, int index, Axis axis, Builder b) {
    int size = x.shape().dim(index);
    Function<IntUnaryOperator, Node> picked =
        source ->
            Formulas.concat(
                b,
                IntStream.range(0, axis.count)
                    .mapToObj(i -> Formulas.slice(b, x, index, source.applyAsInt(i), 1))
                    .toList(),
                index);
    if (!linear) {
      return picked.apply(i -> axis.nearest(i, size));
    }
    float[] shares = new float[axis.count];
    for (int i = 0; i < shares.length; i++) {
      shares[i] = (float) axis.past(i) / axis.unit;
    }
    Node low = picked.apply(i -> axis.neighbour(i, 0, size));
    Node rise = b.add(Binary.SUBTRACT, picked.apply(i -> axis.neighbour(i, 1, size)), low);
    TensorType along = x.type().withShape(Shape.ones(4).with(index, axis.count));
    return b.add(
        Binary.ADD, low, b.add(Binary.MULTIPLY, rise, b.constant(Tensor.ofFloats(along, shares))));
  }
}
