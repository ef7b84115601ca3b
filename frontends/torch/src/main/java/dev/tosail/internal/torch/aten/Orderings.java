package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Ints;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ops.ArgReduce;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.TopK;
import dev.tosail.spi.Call;
import java.util.List;
import java.util.OptionalInt;

/** Operators that depend on the order of the values along an axis. */
final class Orderings {
  private Orderings() {}

  static void addTo(Catalog aten) {
    aten.addSeveral(
        "topk",
        call -> {
          call.ignore("sorted");
          int count = Ints.checkedCast(Calls.integer(call, "k"));
          return ranked(call, lastAxis(call), 0, count, call.flag("largest").orElse(true));
        });
    aten.addSeveral("sort", call -> sorted(call).subList(0, isStable(call) ? 1 : 2));
    aten.add(
        "argsort",
        call -> {
          checkArgument(!isStable(call), "the runtime's sort is not stable");
          return sorted(call).get(1);
        });
    aten.limit("A stable sort whose indices are used");
    aten.add("msort", call -> ranked(call, 0, 0, length(call, 0), /* largest= */ false).get(0));
    aten.addSeveral("kthvalue", call -> nth(call, Ints.checkedCast(Calls.integer(call, "k")) - 1));
    aten.addSeveral("median.dim", call -> nth(call, (length(call, lastAxis(call)) - 1) / 2));
    aten.add("median.default", Orderings::median);
    aten.add("bucketize", call -> bucket(call, "boundaries"));
    aten.add("searchsorted", call -> bucket(call, "sorted_sequence"));
  }

  private static boolean isStable(Call call) {
    return call.flag("stable").orElse(false);
  }

  private static int lastAxis(Call call) {
    return Calls.axis(call.integer("dim").orElse(-1), call.tensor("self").shape().rank());
  }

  private static int length(Call call, int axis) {
    return Lookups.atLeastVector(call.builder(), call.tensor("self")).shape().dim(axis);
  }

  private static List<Node> sorted(Call call) {
    int axis = lastAxis(call);
    return ranked(call, axis, 0, length(call, axis), call.flag("descending").orElse(false));
  }

  private static List<Node> nth(Call call, int rank) {
    call.ignore("keepdim");
    return ranked(call, lastAxis(call), rank, rank + 1, /* largest= */ false);
  }

  /** The values and indices of the places from {@code first} to before {@code end}. */
  private static List<Node> ranked(Call call, int axis, int first, int end, boolean largest) {
    Builder b = call.builder();
    Node x = Lookups.atLeastVector(b, call.tensor("self"));
    if (end == 1) {
      // Unlike a sort, these run on the accelerator.
      Node value = b.add(new Reduce(largest ? Reduce.Kind.MAX : Reduce.Kind.MIN, List.of(axis)), x);
      Node index = b.add(new ArgReduce(largest, OptionalInt.of(axis), true), x);
      return List.of(Calls.shaped(call, value), Calls.shaped(call, index));
    }
    int last = x.shape().rank() - 1;
    Permutation toLast = Permutation.moving(last + 1, axis, last);
    return b.results(b.add(new TopK(end, largest), Formulas.transpose(b, x, toLast))).stream()
        .map(rows -> Formulas.slice(b, rows, last, first, end - first))
        .map(rows -> Calls.shaped(call, Formulas.transpose(b, rows, toLast.inverse())))
        .toList();
  }

  /** The lower of the two in the middle. */
  private static Node median(Call call) {
    Builder b = call.builder();
    Node x = call.tensor("self");
    int middle = (x.shape().size() - 1) / 2;
    Node lower = b.add(new TopK(middle + 1, false), Formulas.reshape(b, x, x.shape().size()));
    return Calls.shaped(call, Formulas.slice(b, b.results(lower).get(0), 0, middle, 1));
  }

  /** A value's place among sorted bounds is the number of them that it passes. */
  private static Node bucket(Call call, String name) {
    call.ignore("out_int32");
    boolean byFlag = call.flag("right").orElse(false);
    boolean right = call.text("side").map("right"::equals).orElse(byFlag);
    Term bounds = Term.given(call, name);
    int rows = bounds.shape().size(0, bounds.shape().rank() - 1);
    Term x = Term.given(call, "self");
    Term passed =
        Conditions.compare(
            x.reshape(rows, x.shape().size() / Calls.positive(rows, "the number of sequences"), 1),
            right ? Compare.GREATER_EQUAL : Compare.GREATER,
            bounds.reshape(rows, 1, bounds.shape().dim(-1)));
    return Calls.shaped(
        call, Calls.promoted(call, passed.as(DType.INT32).reduce(Reduce.Kind.SUM, 2).node()));
  }
}
