package dev.tosail.ops;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Result;
import dev.tosail.ir.Shape;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.ops.tosa.Rescale;
import dev.tosail.ops.tosa.Table;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.IntBinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A way to read a tensor with other axes, each of which is a run of neighbouring ones. Many
 * operators compute the same on the merged axes.
 *
 * @param starts the first axis of each run, ascending from 0. A run that is empty, since the next
 *     starts there too, is an axis of size 1
 */
public record AxisRuns(List<Integer> starts) {
  /** Copies the list. */
  public AxisRuns {
    starts = List.copyOf(starts);
  }

  /** The fewest runs on which a node can be computed, if its operator knows how. */
  public static Optional<AxisRuns> fewest(Node node) {
    if (!suits(node)) {
      return Optional.empty();
    }
    List<Integer> starts = new ArrayList<>(List.of(0));
    for (int axis = 1; axis < node.shape().rank(); axis++) {
      if (!canMerge(node, starts.get(starts.size() - 1), axis + 1)) {
        starts.add(axis);
      }
    }
    return Optional.of(new AxisRuns(starts));
  }

  /** Whether a node's operator can be computed on runs at all. */
  public static boolean suits(Node node) {
    return node.types().size() == 1
        && !node.inputs().isEmpty()
        && !(node.op() instanceof Result)
        && node.shape().size() > 0
        && Stream.concat(Stream.of(node), operands(node).stream())
            .flatMap(x -> x.type().quantization().stream())
            .allMatch(scales -> scales.axis().isEmpty())
        && canMerge(node, 0, 0);
  }

  /** The operands that have the node's axes, unlike a table's contents or a pad's value. */
  public static List<Node> operands(Node node) {
    return node.op() instanceof Table || node.op() instanceof Pad
        ? node.inputs().subList(0, 1)
        : node.inputs();
  }

  /** Whether the operands' axes from one up to, but without, another may be read as one. */
  public static boolean canMerge(Node node, int from, int to) {
    Operator op = node.op();
    Shape operand = node.input(0).shape();
    Shape result = node.shape();
    int size = operand.size(from, to);
    List<Integer> run = IntStream.range(from, to).boxed().toList();
    if (op instanceof Elementwise || op instanceof Table) {
      return operands(node).stream()
          .map(x -> x.shape().size(from, to))
          .allMatch(own -> own == 1 || own == result.size(from, to));
    }
    if (op instanceof Rescale rescale) {
      return !rescale.isPerChannel() || to < operand.rank() || size == operand.dim(-1);
    }
    if (op instanceof Reduce || op instanceof IntegerReduce) {
      return result.size(from, to) == 1 || result.size(from, to) == size;
    }
    if (op instanceof Reverse reverse) {
      return !run.contains(reverse.axis()) || size == operand.dim(reverse.axis());
    }
    if (op instanceof Transpose transpose) {
      List<Integer> moved =
          transpose.order().axes().stream().filter(axis -> operand.dim(axis) > 1).toList();
      return Collections.indexOfSubList(moved, run.stream().filter(moved::contains).toList()) >= 0;
    }
    // What these cut from a run, or add to it, must be one stretch of memory.

    return (op instanceof Slice || op instanceof Pad || op instanceof Tile || op instanceof Concat)
        && run.stream()
            .filter(axis -> result.dim(axis) != operand.dim(axis) || op.equals(new Concat(axis)))
            .allMatch(axis -> result.size(from, axis) == 1);
  }

  /** A shape with an axis for each run. */
  public Shape merge(Shape shape) {
    return new Shape(each(shape.rank(), shape::size));
  }

  /**
   * Computes a node on its operands with merged axes, and gives the result the node's own shape.
   * The node must {@linkplain #canMerge allow} each run.
   */
  public Node compute(Node node, Builder b) {
    List<Node> inputs = new ArrayList<>(node.inputs());
    for (int i = 0; i < operands(node).size(); i++) {
      inputs.set(i, Formulas.reshape(b, inputs.get(i), merge(inputs.get(i).shape())));
    }
    return Formulas.reshape(
        b, b.addLike(node.type(), operator(node), inputs.toArray(Node[]::new)), node.shape());
  }

  private Operator operator(Node node) {
    Operator op = node.op();
    Shape operand = node.input(0).shape();
    Shape result = node.shape();
    if (op instanceof Reduce reduce) {
      return new Reduce(
          reduce.kind(),
          reduce.axes().stream()
              .map(this::runOf)
              .filter(run -> merge(result).dim(run) == 1)
              .distinct()
              .toList());
    }
    if (op instanceof IntegerReduce reduce) {
      return operand.dim(reduce.axis()) == 1
          ? new Reshape(merge(result))
          : new IntegerReduce(reduce.kind(), runOf(reduce.axis()));
    }
    if (op instanceof Reverse reverse) {
      return new Reverse(runOf(reverse.axis()));
    }
    if (op instanceof Transpose transpose) {
      Stream<Integer> moved =
          transpose.order().axes().stream().filter(axis -> operand.dim(axis) > 1).map(this::runOf);
      Stream<Integer> all = IntStream.range(0, starts.size()).boxed();
      return new Transpose(new Permutation(Stream.concat(moved, all).distinct().toList()));
    }
    if (op instanceof Slice slice) {
      return new Slice(offsets(slice.start(), operand), merge(result));
    }
    if (op instanceof Pad pad) {
      return new Pad(offsets(pad.before(), operand), offsets(pad.after(), operand));
    }
    if (op instanceof Tile tile) {
      return new Tile(merge(new Shape(tile.multiples())).dims());
    }
    return op instanceof Concat concat ? new Concat(runOf(concat.axis())) : op;
  }

  private int runOf(int axis) {
    return (int) starts.stream().filter(start -> start <= axis).count() - 1;
  }

  /** Distances along each axis, as distances along each run. */
  private List<Integer> offsets(List<Integer> distances, Shape shape) {
    return each(
        shape.rank(),
        (from, to) ->
            IntStream.range(from, to).map(i -> distances.get(i) * shape.size(i + 1, to)).sum());
  }

  private List<Integer> each(int rank, IntBinaryOperator ofRun) {
    Integer[] each = new Integer[starts.size()];
    for (int i = 0; i < each.length; i++) {
      each[i] = ofRun.applyAsInt(starts.get(i), i + 1 < each.length ? starts.get(i + 1) : rank);
    }
    return List.of(each);
  }
}
