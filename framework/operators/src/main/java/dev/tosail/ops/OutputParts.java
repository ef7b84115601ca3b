package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.math.Quantiles;
import com.google.common.primitives.Doubles;
import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The parts of an output that may each have a unit of their own: the operands of a concat, and the
 * channels that a layer scales very differently. The graph tells them, since data cannot tell a
 * small unit from a class that was seldom seen.
 */
public final class OutputParts {
  /** Magnitudes within this factor leave each other half of their 8 bits. */
  static final double ALIKE = 16;

  /** Among more channels than a head has, the quieter half are merely quiet. */
  private static final int MOST_OWN_UNITS = 32;

  /** Training leaves the weights of a dead channel below this. */
  private static final double DEAD = 1e-6;

  private static final int DEEPEST = 32;

  private final Map<Node, Tensor> known = new HashMap<>();
  private final int[] numbers;
  private int count;

  /** For a node of a float graph. */
  public OutputParts(Node output) {
    numbers = numbers(output, 0).borrowInts();
    known.clear();
  }

  int count() {
    return count;
  }

  int of(int element) {
    return numbers[element];
  }

  /**
   * The size of each channel of a convolution or linear layer for inputs of size 1, if its weights
   * are constant. Dead and quiet channels get the median.
   */
  public static Optional<double[]> units(Node layer) {
    if (!(layer.op() instanceof Linear || layer.op() instanceof Convolution)
        || layer.input(1).constant().isEmpty()
        || layer.input(2).constant().isEmpty()
        || layer.shape().size() == 0) {
      return Optional.empty();
    }
    double[] norms = rowNorms(layer.input(1).constant().get());
    float[] bias = layer.input(2).constant().get().borrowFloats();
    Arrays.setAll(norms, i -> Math.hypot(norms[i], bias[i]));
    return Optional.of(withoutQuiet(norms));
  }

  /** The Euclidean norm of the weights of each output channel. */
  public static double[] rowNorms(Tensor weights) {
    checkArgument(weights.shape().dim(0) > 0, "there are no channels");
    float[] values = weights.borrowFloats();
    double[] norms = new double[weights.shape().dim(0)];
    int length = values.length / norms.length;
    for (int row = 0; row < norms.length; row++) {
      double squares = 0;
      for (int i = row * length; i < (row + 1) * length; i++) {
        squares += (double) values[i] * values[i];
      }
      norms[row] = Math.sqrt(squares);
    }
    return norms;
  }

  private static double[] withoutQuiet(double[] sizes) {
    double median = Math.max(DEAD, Quantiles.median().compute(sizes));
    double least = sizes.length > MOST_OWN_UNITS ? median : DEAD;
    return Arrays.stream(sizes).map(size -> size >= least ? size : median).toArray();
  }

  /** How many times a magnitude must be multiplied by a ratio to come within it of the largest. */
  static int stepsBelow(double largest, double magnitude, double ratio) {
    return (int) (Math.log(largest / magnitude) / Math.log(ratio));
  }

  private Tensor numbers(Node node, int depth) {
    Tensor found = known.get(node);
    if (found == null) {
      found = depth < DEEPEST ? divide(node, depth + 1) : whole(node);
      known.put(node, found);
    }
    return found;
  }

  private Tensor divide(Node node, int depth) {
    boolean onFloats = node.inputs().stream().allMatch(x -> x.types().get(0).dtype().isFloat());
    if (!onFloats || node.shape().size() == 0) {
      return whole(node);
    }
    if (node.op() instanceof Movement movement) {
      List<Tensor> operands = new ArrayList<>();
      node.inputs().forEach(operand -> operands.add(numbers(operand, depth)));
      return movement.eval(operands);
    }
    if (node.op() == Binary.MULTIPLY || node.op() == Binary.ADD) {
      for (int side = 0; side < 2; side++) {
        Optional<Tensor> constant = constant(node.input(side));
        Node other = node.input(1 - side);
        if (constant.isPresent() && other.shape().equals(node.shape())) {
          float[] values = constant.get().borrowFloats();
          double[] sizes =
              IntStream.range(0, values.length).mapToDouble(i -> Math.abs(values[i])).toArray();
          return refine(numbers(other, depth), withoutQuiet(sizes), constant.get().shape());
        }
      }
    }
    return units(node)
        .map(units -> refine(whole(node), units, channels(node)))
        .orElseGet(() -> whole(node));
  }

  /** An imported graph still reshapes a constant before it broadcasts it. */
  private static Optional<Tensor> constant(Node node) {
    return node.op() instanceof Reshape
        ? constant(node.input(0)).map(values -> values.reshape(node.shape()))
        : node.constant();
  }

  /** The shape in which one number for each channel of a layer with weights broadcasts. */
  public static Shape channels(Node layer) {
    int rank = layer.shape().rank();
    int axis = ((Weighted) layer.op()).channelAxis(rank);
    return Shape.of(
        IntStream.range(0, rank).map(i -> i == axis ? layer.shape().dim(i) : 1).toArray());
  }

  private Tensor whole(Node node) {
    return Tensor.filled(TensorType.of(DType.INT32, node.shape()), count++);
  }

  /** Splits each part by some sizes, which broadcast, if those differ widely. */
  private Tensor refine(Tensor parts, double[] sizes, Shape shape) {
    double largest = Doubles.max(sizes);
    if (largest < ALIKE * Doubles.min(sizes)) {
      return parts;
    }
    int[] steps = Arrays.stream(sizes).mapToInt(size -> stepsBelow(largest, size, 2)).toArray();
    int[] each =
        Operands.expand(Tensor.ofInts(TensorType.of(DType.INT32, shape), steps), parts.shape())
            .borrowInts();
    int[] before = parts.borrowInts();
    Map<List<Integer>, Integer> fresh = new HashMap<>();
    int[] after = new int[before.length];
    Arrays.setAll(
        after, i -> fresh.computeIfAbsent(List.of(before[i], each[i]), unused -> count++));
    return Tensor.ofInts(parts.type(), after);
  }
}
