package dev.tosail.internal.torch.aten;

import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ops.ArgReduce;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Softmax;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Call;
import java.util.List;
import java.util.OptionalInt;

/** Operators that work along whole axes. */
final class Reductions {
  private Reductions() {}

  static void addTo(Catalog aten) {
    aten.add("mean", call -> reduce(call, Reduce.Kind.MEAN));
    aten.add("sum", call -> reduce(call, Reduce.Kind.SUM));
    aten.add("amax max.default", call -> reduce(call, Reduce.Kind.MAX));
    aten.add("amin min.default", call -> reduce(call, Reduce.Kind.MIN));
    aten.addSeveral(
        "aminmax", call -> List.of(reduce(call, Reduce.Kind.MIN), reduce(call, Reduce.Kind.MAX)));
    aten.add(
        "count_nonzero",
        call -> reduce(call, Term.given(call, "self").truth().as(DType.INT64), Reduce.Kind.SUM));
    aten.add("logsumexp special_logsumexp", Reductions::logSumExp);
    aten.add("argmax", call -> search(call, /* largest= */ true));
    aten.add("argmin", call -> search(call, /* largest= */ false));
    aten.addSeveral(
        "max.dim",
        call -> List.of(reduce(call, Reduce.Kind.MAX), search(call, /* largest= */ true)));
    aten.addSeveral(
        "min.dim",
        call -> List.of(reduce(call, Reduce.Kind.MIN), search(call, /* largest= */ false)));
    aten.add("softmax _softmax special_softmax", Reductions::softmax);
  }

  private static Node reduce(Call call, Reduce.Kind kind) {
    return reduce(call, Term.of(call, "self"), kind);
  }

  private static Node reduce(Call call, Term x, Reduce.Kind kind) {
    if (kind == Reduce.Kind.SUM && x.shape().size() == 0) {
      call.ignore("dim", "keepdim");
      return Factories.filled(call, 0);
    }
    return Calls.shaped(call, keepingAxes(call, x, kind).node());
  }

  /** No axes, or an empty list of them, means all. */
  private static Term keepingAxes(Call call, Term x, Reduce.Kind kind) {
    call.ignore("keepdim", "dtype");
    int rank = x.shape().rank();
    List<Integer> given =
        call.integers("dim").orElse(List.of()).stream()
            .map(axis -> Calls.axis(axis, rank))
            .toList();
    List<Integer> axes = given.isEmpty() ? Permutation.identity(rank).axes() : given;
    return rank == 0 ? x : x.then(new Reduce(kind, axes));
  }

  private static Node logSumExp(Call call) {
    Term x = Term.of(call, "self");
    Term largest = keepingAxes(call, x, Reduce.Kind.MAX);
    Term sums = keepingAxes(call, x.minus(largest).then(Unary.EXP), Reduce.Kind.SUM);
    return Calls.shaped(call, largest.plus(sums.then(Unary.LOG)).node());
  }

  private static Node search(Call call, boolean largest) {
    Node x = call.tensor("self");
    int rank = x.shape().rank();
    OptionalInt axis =
        call.integer("dim").stream()
            .filter(dim -> rank > 0)
            .mapToInt(dim -> Calls.axis(dim, rank))
            .findFirst();
    return call.builder().add(new ArgReduce(largest, axis, call.flag("keepdim").orElse(false)), x);
  }

  private static Node softmax(Call call) {
    call.ignore("dtype", "half_to_float");
    Node x = Calls.promoted(call, "self");
    Node rows = x.shape().rank() == 0 ? Formulas.reshape(call.builder(), x, 1) : x;
    return Calls.shaped(
        call, call.builder().add(new Softmax(Calls.dim(call, x.shape().rank())), rows));
  }
}
