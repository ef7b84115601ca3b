package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Bitwise;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Linear;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Running sums, and sums of exponentials. */
final class Sums {
  /** Up to this length a running sum is a product with a triangle of ones, which rounds once. */
  private static final int LONGEST_TRIANGLE = 512;

  private Sums() {}

  static void addTo(Catalog aten) {
    aten.add("cumsum", call -> alongAxis(call, Sums::running));
    aten.add("diff", Sums::differences);
    aten.add(
        "log_softmax _log_softmax special_log_softmax", call -> alongAxis(call, Sums::logSoftmax));
  }

  private static Node differences(Call call) {
    Builder b = call.builder();
    int axis = Calls.axis(call.integer("dim").orElse(-1), call.tensor("self").shape().rank());
    List<Node> parts =
        Stream.of("prepend", "self", "append")
            .flatMap(name -> call.optionalTensor(name).stream())
            .map(part -> Calls.promoted(call, part))
            .toList();
    Node x = Formulas.concat(b, parts, axis);
    for (long order = call.integer("n").orElse(1); order > 0 && x.shape().dim(axis) > 0; order--) {
      int length = x.shape().dim(axis) - 1;
      x =
          b.add(
              x.type().dtype() == DType.BOOL ? Bitwise.XOR : Binary.SUBTRACT,
              Formulas.slice(b, x, axis, 1, length),
              Formulas.slice(b, x, axis, 0, length));
    }
    return x;
  }

  private static Node alongAxis(Call call, BiFunction<Term, Integer, Node> formula) {
    call.ignore("dtype", "half_to_float");
    Builder b = call.builder();
    Node x = Calls.promoted(call, "self");
    int rank = Math.max(1, x.shape().rank());
    return Calls.shaped(
        call, formula.apply(new Term(b, Formulas.withRank(b, x, rank)), Calls.dim(call, rank)));
  }

  private static Node logSoftmax(Term x, int axis) {
    Term shifted = x.minus(x.then(new Reduce(Reduce.Kind.MAX, List.of(axis))));
    return shifted
        .minus(
            shifted
                .then(Unary.EXP)
                .then(new Reduce(Reduce.Kind.SUM, List.of(axis)))
                .then(Unary.LOG))
        .node();
  }

  private static Node running(Term x, int axis) {
    Builder b = x.b();
    int rank = x.node().shape().rank();
    int length = x.node().shape().dim(axis);
    if (x.dtype().isFloat() && length <= LONGEST_TRIANGLE) {
      Permutation last = Permutation.moving(rank, axis, rank - 1);
      int[] ones =
          IntStream.range(0, length * length).map(i -> i % length <= i / length ? 1 : 0).toArray();
      Node sums =
          b.add(
              new Linear(),
              Formulas.transpose(b, x.node(), last),
              b.constant(Tensor.ofInts(TensorType.of(x.dtype(), length, length), ones)),
              b.constant(Tensor.filled(TensorType.of(x.dtype(), length), 0)));
      return Formulas.transpose(b, sums, last.inverse());
    }
    // Each round doubles the number of terms in every sum.
    Node sums = x.node();
    List<Integer> none = Collections.nCopies(rank, 0);
    for (int terms = 1; terms < length; terms *= 2) {
      List<Integer> before = new ArrayList<>(none);
      before.set(axis, terms);
      sums =
          b.add(
              Binary.ADD,
              sums,
              Formulas.pad(b, Formulas.slice(b, sums, axis, 0, length - terms), before, none, 0));
    }
    return sums;
  }
}
