package dev.tosail.ir;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** An order of axes: axis {@code i} of the result is axis {@code axes[i]} of the source. */
public record Permutation(List<Integer> axes) {

  /** Checks that each axis appears once. */
  public Permutation {
    axes = List.copyOf(axes);
    checkArgument(axes.size() <= Shape.MAX_RANK, "no tensor has %s axes", axes.size());
    for (int axis = 0; axis < axes.size(); axis++) {
      checkArgument(axes.contains(axis), "%s is not a permutation", axes);
    }
  }

  /** The permutation with these source axes. */
  public static Permutation of(int... axes) {
    return new Permutation(Ints.asList(axes));
  }

  /** The order that moves nothing. */
  public static Permutation identity(int rank) {

    return of(IntStream.range(0, rank).toArray());
  }

  /** The order that moves one axis to a position, and keeps the others in sequence. */
  public static Permutation moving(int rank, int axis, int position) {
    checkArgument(
        Math.min(axis, position) >= 0 && Math.max(axis, position) < rank,
        "there are only %s axes",
        rank);
    List<Integer> axes = new ArrayList<>(identity(rank).axes);
    axes.add(position, axes.remove(axis));
    return new Permutation(axes);
  }

  /** The number of axes. */
  public int rank() {
    return axes.size();
  }

  /** Whether this order moves nothing. */
  public boolean isIdentity() {
    return Comparators.isInOrder(axes, Comparator.naturalOrder());
  }

  /** Where a source axis ends up. */
  public int positionOf(int axis) {
    return axes.indexOf(axis);
  }

  /** The order that undoes this one. */
  public Permutation inverse() {
    int[] positions = new int[rank()];
    Arrays.setAll(positions, this::positionOf);
    return of(positions);
  }

  /** This order followed by another. */
  public Permutation then(Permutation next) {
    return new Permutation(next.apply(axes));
  }

  /** Reorders a list that has one item for each axis. */
  public <T> List<T> apply(List<T> items) {
    checkArgument(items.size() == rank(), "the order %s does not fit %s", axes, items);
    return List.copyOf(Lists.transform(axes, items::get));
  }

  /** Reorders a shape. */
  public Shape apply(Shape shape) {
    return new Shape(apply(shape.dims()));
  }

  /** Whether reordering a tensor of this shape leaves its bytes as they lie. */
  public boolean keepsMemoryOrder(Shape shape) {
    return Comparators.isInOrder(
        Iterables.filter(axes, axis -> shape.dim(axis) != 1), Comparator.naturalOrder());
  }

  @Override
  public String toString() {
    return axes.toString();
  }
}
