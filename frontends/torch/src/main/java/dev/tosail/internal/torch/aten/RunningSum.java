package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Composite;
import dev.tosail.ops.Convolution;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Linear;
import dev.tosail.ops.Window;
import dev.tosail.spi.Target;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** The sum of each element and those before it on an axis. */
public record RunningSum(int axis) implements Composite {
  private static final int LONGEST_TRIANGLE = 512;
  private static final int LONGEST_KERNEL = 16;
  private static final int LARGEST_KERNELS = 4096;

  /** A product with a triangle of ones rounds once, but its zeros turn an infinity into NaN. */
  @Override
  public Node expandFor(Target target, List<Node> in, Builder b) {
    Node x = in.get(0);
    DType kind = x.type().dtype();
    int rank = x.shape().rank();
    int length = x.shape().dim(axis);
    if (target.has("float") || !kind.isFloat() || length > LONGEST_TRIANGLE) {
      return expand(in, b);
    }
    int inner = x.shape().size(axis + 1, rank);
    if (inner > 1 && length <= LONGEST_KERNEL && inner * length <= LARGEST_KERNELS) {
      return byKernel(x, length, inner, b);
    }
    Permutation last = Permutation.moving(rank, axis, rank - 1);
    int[] ones =
        IntStream.range(0, length * length).map(i -> i % length <= i / length ? 1 : 0).toArray();
    Node sums =
        b.add(
            new Linear(),
            Formulas.transpose(b, x, last),
            b.constant(Tensor.ofInts(TensorType.of(kind, length, length), ones)),
            b.constant(Tensor.filled(TensorType.of(kind, length), 0)));
    return Formulas.transpose(b, sums, last.inverse());
  }

  /** A depthwise convolution of ones sums along an outer axis, and so needs no transpose. */
  private Node byKernel(Node x, int length, int channels, Builder b) {
    Window window = Window.of(1, length).withPadding(List.of(0, length - 1), List.of(0, 0));
    float[] ones = new float[channels * length];
    Arrays.fill(ones, 1);
    Node rows = Formulas.reshape(b, x, 1, x.shape().size(0, axis), length, channels);
    Shape weights = Shape.of(channels, 1, 1, length);
    Node sums =
        Pixels.through(
            b,
            rows,
            planes ->
                LinearResize.unbiased(b, new Convolution(window, channels), planes, weights, ones));
    return Formulas.reshape(b, sums, x.shape());
  }

  /** Each round doubles the number of terms in every sum. */
  @Override
  public Node expand(List<Node> in, Builder b) {
    Node x = in.get(0);
    int length = x.shape().dim(axis);
    Node sums = new Term(b, x).widened().node();
    List<Integer> none = Collections.nCopies(x.shape().rank(), 0);
    for (int terms = 1; terms < length; terms *= 2) {
      List<Integer> before = new ArrayList<>(none);
      before.set(axis, terms);
      sums =
          b.add(
              Binary.ADD,
              sums,
              Formulas.pad(b, Formulas.slice(b, sums, axis, 0, length - terms), before, none, 0));
    }
    return Formulas.cast(b, sums, x.type().dtype());
  }
}
