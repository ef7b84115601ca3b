package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.Sets;
import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ir.View;
import dev.tosail.ops.tosa.TosaOp;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** The same elements in another shape. */
public record Reshape(Shape shape) implements Movement, View, TosaOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    checkArgument(
        Operands.only(in).shape().size() == shape.size(),
        "%s has another number of elements",
        shape);
    return Operands.common(in).withShape(shape);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return in.get(0).reshape(shape);
  }

  /** It can be, if the order keeps together each run of axes that it merges or splits. */
  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    Shape operand = in.get(0).shape();
    if (shape.size() == 0) {
      return Optional.empty();
    }
    // A run starts wherever the same number of elements lies behind an axis of both shapes.
    Set<Integer> starts = Sets.intersection(tails(operand), tails(shape));
    List<Integer> wanted = order.axes().stream().filter(axis -> shape.dim(axis) > 1).toList();
    List<Integer> runs = wanted.stream().map(axis -> run(shape, axis, starts)).distinct().toList();
    if (!wanted.equals(inRuns(shape, runs, starts))) {
      return Optional.empty();
    }
    // Axes of size 1 stay where they are.
    Iterator<Integer> moved = inRuns(operand, runs, starts).iterator();
    List<Integer> axes = new ArrayList<>();
    for (int axis = 0; axis < operand.rank(); axis++) {
      axes.add(operand.dim(axis) == 1 ? axis : moved.next());
    }
    return Optional.of(
        new Reordered(
            new Reshape(order.apply(shape)), List.of(Optional.of(new Permutation(axes)))));
  }

  /** The number of elements from each axis on. */
  static Set<Integer> tails(Shape shape) {
    return IntStream.range(0, shape.rank())
        .mapToObj(axis -> shape.size(axis, shape.rank()))
        .collect(toImmutableSet());
  }

  private static int run(Shape shape, int axis, Set<Integer> starts) {
    int tail = shape.size(axis, shape.rank());
    return starts.stream().filter(start -> start >= tail).min(Integer::compare).orElseThrow();
  }

  /** The axes above size 1, run by run. */
  private static List<Integer> inRuns(Shape shape, List<Integer> runs, Set<Integer> starts) {
    return runs.stream()
        .flatMap(
            run ->
                IntStream.range(0, shape.rank())
                    .filter(axis -> shape.dim(axis) > 1 && run(shape, axis, starts) == run)
                    .boxed())
        .toList();
  }

  @Override
  public String tosaName() {
    return "RESHAPE";
  }
}
