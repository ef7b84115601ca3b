package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ops.ArgReduce;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Softmax;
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

  /** No axes, or an empty list of them, means all. */
  private static Node reduce(Call call, Reduce.Kind kind) {
    call.ignore("keepdim", "dtype");
    Node x = Calls.promoted(call, "self");
    int rank = x.shape().rank();
    List<Integer> given =
        call.integers("dim").orElse(List.of()).stream()
            .map(axis -> Calls.axis(axis, rank))
            .toList();
    List<Integer> axes = given.isEmpty() ? Permutation.identity(rank).axes() : given;
    return rank == 0 ? x : Calls.shaped(call, call.builder().add(new Reduce(kind, axes), x));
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
