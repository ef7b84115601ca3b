package dev.tosail.ir;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** The static sizes of a tensor's axes, outermost first. */
public record Shape(List<Integer> dims) {
  static final int MAX_RANK = 64;

  /**
   * Checks that no size is negative, that there are at most 64, and that the elements fit an array.
   */
  public Shape {
    dims = List.copyOf(dims);
    checkArgument(dims.size() <= MAX_RANK, "it exceeds the limit of %s axes in a tensor", MAX_RANK);
    long elements = 1;
    for (int dim : dims) {
      elements *= dim;
      checkArgument(dim >= 0, "%s is not a possible shape", dims);
      checkArgument(
          elements <= Integer.MAX_VALUE, "%s exceeds the limit of 2^31 - 1 elements", dims);
    }
  }

  /** The shape with these sizes. */
  public static Shape of(int... dims) {
    return new Shape(Ints.asList(dims));
  }

  /** The shape of one element at the given rank. */
  public static Shape ones(int rank) {
    return new Shape(Collections.nCopies(rank, 1));
  }

  /** The number of axes. */
  public int rank() {
    return dims.size();
  }

  /** The size of an axis. A negative axis counts from the end. */
  public int dim(int axis) {
    checkArgument(axis >= -rank() && axis < rank(), "%s has no axis %s", dims, axis);
    return dims.get(axis < 0 ? axis + rank() : axis);
  }

  /** The number of elements. */
  public int size() {
    return size(0, rank());
  }

  /** The product of the sizes from one axis up to, but without, another. */
  public int size(int from, int to) {
    checkArgument(from >= to || (from >= 0 && to <= rank()), "%s has too few axes", dims);
    int size = 1;
    for (int axis = from; axis < to; axis++) {
      size *= dims.get(axis);
    }
    return size;
  }

  /** This shape with another size on one axis. */
  public Shape with(int axis, int size) {
    return replace(axis, axis + 1, size);
  }

  /** This shape with the axes from one up to, but without, another replaced by the given sizes. */
  public Shape replace(int from, int to, int... sizes) {
    checkArgument(from >= 0 && from <= to && to <= rank(), "%s has too few axes", dims);
    List<Integer> result = new ArrayList<>(dims.subList(0, from));
    result.addAll(Ints.asList(sizes));
    result.addAll(dims.subList(to, rank()));
    return new Shape(result);
  }

  /** The row-major distance between neighbours on each axis, in elements. */
  public int[] strides() {
    return IntStream.range(0, rank()).map(axis -> size(axis + 1, rank())).toArray();
  }

  @Override
  public String toString() {
    return dims.toString();
  }
}
