package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Composite;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Linear;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** The sum of each element and those before it on an axis. */
public record RunningSum(int axis) implements Composite {
  private static final int LONGEST_TRIANGLE = 512;

  /** A product with a triangle of ones rounds once, but its zeros turn an infinity into NaN. */
  @Override
  public Node expandForQuantizing(List<Node> in, Builder b) {
    Node x = in.get(0);
    DType kind = x.type().dtype();
    int rank = x.shape().rank();
    int length = x.shape().dim(axis);
    if (!kind.isFloat() || length > LONGEST_TRIANGLE) {
      return expand(in, b);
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
