package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Bitwise;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Call;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** Running sums, and sums of exponentials. */
final class Sums {

  private Sums() {}

  static void addTo(Catalog aten) {
    aten.add("cumsum", call -> alongAxis(call, (x, axis) -> x.then(new RunningSum(axis)).node()));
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
}
