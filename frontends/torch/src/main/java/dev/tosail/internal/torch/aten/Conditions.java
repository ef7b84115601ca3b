package dev.tosail.internal.torch.aten;

import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Bitwise;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Reduce;
import dev.tosail.spi.Call;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Comparisons, logic, and choices by a mask. */
final class Conditions {
  private Conditions() {}

  static void addTo(Catalog aten) {
    aten.add("eq", call -> compare(call, Compare.EQUAL, "self", "other").node());
    aten.add("ne not_equal", call -> compare(call, Compare.EQUAL, "self", "other").not().node());
    aten.add("gt greater", call -> compare(call, Compare.GREATER, "self", "other").node());
    aten.add("lt less", call -> compare(call, Compare.GREATER, "other", "self").node());
    aten.add(
        "ge greater_equal", call -> compare(call, Compare.GREATER_EQUAL, "self", "other").node());
    aten.add("le less_equal", call -> compare(call, Compare.GREATER_EQUAL, "other", "self").node());

    aten.add("logical_and", call -> logical(call, Bitwise.AND));
    aten.add("logical_or", call -> logical(call, Bitwise.OR));
    aten.add("logical_xor", call -> logical(call, Bitwise.XOR));
    aten.add(
        "logical_not", call -> Calls.promoted(call, Term.given(call, "self").truth().not().node()));
    aten.add("bitwise_and __and__", call -> bitwise(call, Bitwise.AND));
    aten.add("bitwise_or __or__", call -> bitwise(call, Bitwise.OR));
    aten.add("bitwise_xor __xor__", call -> bitwise(call, Bitwise.XOR));
    aten.add("bitwise_left_shift __lshift__", call -> bitwise(call, Bitwise.SHIFT_LEFT));
    aten.add("bitwise_right_shift __rshift__", call -> bitwise(call, Bitwise.SHIFT_RIGHT));
    aten.add("bitwise_not", call -> Term.of(call, "self").not().node());
    aten.add("any", call -> quantify(call, Reduce.Kind.MAX));
    aten.add("all", call -> quantify(call, Reduce.Kind.MIN));

    aten.add(
        "where.self where.ScalarSelf where.ScalarOther where.Scalar",
        call ->
            choose(
                call,
                Term.given(call, "condition"),
                Term.of(call, "self"),
                Term.of(call, "other")));
    aten.add(
        "masked_fill",
        call ->
            choose(call, Term.given(call, "mask"), Term.of(call, "value"), Term.of(call, "self")));
    aten.add("one_hot", Conditions::oneHot);
    aten.add("tril", call -> triangle(call, /* lower= */ true));
    aten.add("triu", call -> triangle(call, /* lower= */ false));
  }

  private static Term compare(Call call, Compare op, String first, String second) {
    Term x = Term.given(call, first);
    Term y = Term.given(call, second);
    // In place, the answer takes the kind of the tensor that it is written to.
    return compare(wrapped(x, y), op, wrapped(y, x)).as(call.resultTypes().get(0).dtype());
  }

  /** PyTorch wraps a whole number into the kind of a tensor, so -1 equals the byte 255. */
  private static Term wrapped(Term number, Term tensor) {
    boolean wraps =
        number.shape().rank() == 0
            && tensor.shape().rank() > 0
            && !number.dtype().isFloat()
            && tensor.dtype() != DType.BOOL
            && !holds(tensor, number);
    return wraps ? number.as(tensor.dtype()) : number;
  }

  /** Compares operands of any two kinds. */
  static Term compare(Term x, Compare op, Term y) {
    DType kind = holds(x, y) ? x.dtype() : holds(y, x) ? y.dtype() : DType.INT64;
    return x.as(kind).then(op, y.as(kind));
  }

  /**
   * Whether the kind of one operand suits the other's values too. A plain number widens nothing.
   */
  private static boolean holds(Term x, Term y) {
    DType kind = x.dtype();
    if (kind.isFloat() || y.dtype().isFloat()) {
      return kind.isFloat();
    }
    long[] values =
        y.node()
            .constant()
            .map(Tensor::longs)
            .orElseGet(() -> new long[] {y.dtype().min(), y.dtype().max()});
    boolean yields =
        x.node().constant().isPresent() && y.node().constant().isEmpty() && holds(y, x);
    return !yields
        && LongStream.of(values).allMatch(value -> value >= kind.min() && value <= kind.max());
  }

  private static Node logical(Call call, Bitwise op) {
    return Calls.promoted(
        call, Term.given(call, "self").truth().then(op, Term.given(call, "other").truth()).node());
  }

  private static Node bitwise(Call call, Bitwise op) {
    return Term.of(call, "self").then(op, Term.of(call, "other")).node();
  }

  /** Unlike a sum, it takes an empty list of axes for none. */
  private static Node quantify(Call call, Reduce.Kind kind) {
    call.ignore("keepdim");
    Term x = Term.given(call, "self").truth();
    int rank = x.node().shape().rank();
    List<Integer> axes =
        call.integers("dim")
            .map(given -> given.stream().map(axis -> Calls.axis(axis, rank)).toList())
            .orElse(Permutation.identity(rank).axes());
    return Calls.promoted(
        call, Calls.shaped(call, (rank == 0 ? x : x.then(new Reduce(kind, axes))).node()));
  }

  private static Node choose(Call call, Term mask, Term chosen, Term other) {
    // A number may stand for infinity, which later passes recognize only as a select's operand.
    boolean fills =
        Stream.of(chosen, other)
            .anyMatch(
                x ->
                    x.dtype().isFloat()
                        && x.node().shape().size() == 1
                        && x.node().constant().isPresent());
    Optional<Node> spliced =
        fills ? Optional.empty() : Indexing.splice(call, mask.node(), chosen.node(), other.node());
    return spliced.orElseGet(() -> mask.truth().select(chosen, other).node());
  }

  private static Node oneHot(Call call) {
    call.ignore("num_classes");
    Term x = Term.given(call, "self").as(DType.INT32);
    Term classes = Term.integers(x.b(), IntStream.range(0, Calls.resultShape(call).dim(-1)));
    return Calls.shaped(
        call,
        Calls.promoted(call, x.reshape(x.shape().size(), 1).then(Compare.EQUAL, classes).node()));
  }

  private static Node triangle(Call call, boolean lower) {
    Term x = Term.of(call, "self");
    long diagonal = call.integer("diagonal").orElse(0);
    int rows = x.node().shape().dim(-2);
    int columns = x.node().shape().dim(-1);
    int[] kept =
        IntStream.range(0, rows * columns)
            .map(i -> i % columns - i / columns)
            .map(offset -> (lower ? offset <= diagonal : offset >= diagonal) ? 1 : 0)
            .toArray();
    Node mask = x.b().constant(Tensor.ofInts(TensorType.of(DType.BOOL, rows, columns), kept));
    return new Term(x.b(), mask).select(x, x.number(0)).node();
  }
}
