package dev.tosail.ops;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Ints;
import dev.tosail.ir.Shape;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** How a kernel slides over the spatial axes. Each list has one item for each of them. */
public record Window(
    List<Integer> kernel,
    List<Integer> stride,
    List<Integer> dilation,
    List<Integer> padBefore,
    List<Integer> padAfter) {
  /** Checks that the lists agree, and that their items are in range. */
  public Window {
    kernel = checked(kernel, kernel.size(), 1);
    stride = checked(stride, kernel.size(), 1);
    dilation = checked(dilation, kernel.size(), 1);
    padBefore = checked(padBefore, kernel.size(), 0);
    padAfter = checked(padAfter, kernel.size(), 0);
  }

  private static List<Integer> checked(List<Integer> items, int rank, int least) {
    checkArgument(
        items.size() == rank && items.stream().allMatch(item -> item >= least),
        "%s must be %s numbers of at least %s",
        items,
        rank,
        least);
    return List.copyOf(items);
  }

  /** A dense, unpadded window that moves by one. */
  public static Window of(int... kernel) {
    List<Integer> ones = Collections.nCopies(kernel.length, 1);
    List<Integer> zeros = Collections.nCopies(kernel.length, 0);
    return new Window(Ints.asList(kernel), ones, ones, zeros, zeros);
  }

  /** The same window with other strides. */
  public Window withStride(List<Integer> other) {
    return new Window(kernel, other, dilation, padBefore, padAfter);
  }

  /** The same window with other padding. */
  public Window withPadding(List<Integer> before, List<Integer> after) {
    return new Window(kernel, stride, dilation, before, after);
  }

  /** The number of spatial axes. */
  public int rank() {
    return kernel.size();
  }

  /** The number of elements that the kernel reads. */
  public int area() {
    return new Shape(kernel).size();
  }

  /** Whether there is any padding. */
  public boolean isPadded() {
    return Stream.concat(padBefore.stream(), padAfter.stream()).anyMatch(pad -> pad > 0);
  }

  /**
   * The distance from the first element that the kernel reads on an axis to the last, both counted.
   */
  public int span(int axis) {
    return (kernel.get(axis) - 1) * dilation.get(axis) + 1;
  }

  /** How many elements at the end of a padded axis the kernel never reaches. */
  public int unreached(int axis, int size) {
    return travel(axis, size) % stride.get(axis);
  }

  /**
   * The shape with the number of kernel positions on each spatial axis, the first of which is
   * given.
   */
  public Shape slide(Shape input, int firstAxis) {
    return input.replace(
        firstAxis,
        firstAxis + rank(),
        IntStream.range(0, rank())
            .map(axis -> travel(axis, input.dim(firstAxis + axis)) / stride.get(axis) + 1)
            .toArray());
  }

  /** This window, with a leading axis of size 1 if it has only one. */
  public Window asTwoAxes() {
    return rank() != 1
        ? this
        : new Window(
            List.of(1, kernel.get(0)),
            List.of(1, stride.get(0)),
            List.of(1, dilation.get(0)),
            List.of(0, padBefore.get(0)),
            List.of(0, padAfter.get(0)));
  }

  private int travel(int axis, int size) {
    int travel = padBefore.get(axis) + size + padAfter.get(axis) - span(axis);
    checkArgument(travel >= 0, "the kernel is larger than the padded input");
    return travel;
  }
}
