package dev.tosail.internal.torch.aten;

import com.google.common.primitives.Ints;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.spi.Call;
import java.util.List;
import java.util.stream.IntStream;

/** Matrices from their diagonals, and back. */
final class Diagonals {
  private Diagonals() {}

  static void addTo(Catalog aten) {
    aten.addView("diagonal", call -> view(call, call.tensor("self")));
    aten.add("diagonal_scatter", call -> Assembly.scatter(call, whole -> view(call, whole)));
    aten.add("diag diagflat", Diagonals::eitherWay);
    aten.add("diag_embed", Diagonals::embed);
    aten.add(
        "trace",
        call ->
            Calls.shaped(call, read(Term.of(call, "self"), 0).reduce(Reduce.Kind.SUM, 0).node()));
  }

  private static int offset(Call call) {
    return Ints.checkedCast(call.integer("offset").orElse(call.integer("diagonal").orElse(0)));
  }

  /** The order that puts the matrices' axes last. */
  private static Permutation toLast(Call call, int rank, int defaultRows) {
    int rows = Calls.axis(call.integer("dim1").orElse(defaultRows), rank);
    int columns = Calls.axis(call.integer("dim2").orElse(defaultRows + 1), rank);
    IntStream others = IntStream.range(0, rank).filter(axis -> axis != rows && axis != columns);
    return Permutation.of(IntStream.concat(others, IntStream.of(rows, columns)).toArray());
  }

  private static Node view(Call call, Node x) {
    Node matrices = Formulas.transpose(call.builder(), x, toLast(call, x.shape().rank(), 0));
    return read(new Term(call.builder(), matrices), offset(call)).node();
  }

  private static Node eitherWay(Call call) {
    Term x = Term.of(call, "self");
    return Calls.resultShape(call).rank() == 1
        ? read(x, offset(call)).node()
        : Calls.shaped(call, spread(x.reshape(1, x.shape().size()), offset(call)).node());
  }

  private static int start(int offset, int width) {
    return offset >= 0 ? offset : -offset * width;
  }

  /** One diagonal of each matrix, as the last axis. */
  static Term read(Term matrices, int offset) {
    Builder b = matrices.b();
    Shape shape = matrices.shape();
    int axis = shape.rank() - 2;
    int width = shape.dim(-1);
    int length =
        Math.max(0, Math.min(shape.dim(axis) + Math.min(offset, 0), width - Math.max(offset, 0)));
    Node flat =
        Formulas.reshape(
            b, matrices.node(), shape.replace(axis, axis + 2, shape.dim(axis) * width));
    return new Term(
        b,
        Views.everyNth(b, flat, axis, length == 0 ? 0 : start(offset, width), length, width + 1));
  }

  /** Each row of values as a flattened matrix, in which they lie a width of zeros apart. */
  private static Term spread(Term values, int offset) {
    Builder b = values.b();
    int count = values.shape().dim(0);
    int length = values.shape().dim(1);
    int width = length + Math.abs(offset);
    Node apart =
        Formulas.pad(
            b, values.reshape(count, length, 1).node(), List.of(0, 0, 0), List.of(0, 0, width), 0);
    Node rows = Formulas.reshape(b, apart, count, length * (width + 1));
    int first = start(offset, width);
    int missing = Math.max(0, width * width - first - rows.shape().dim(1));
    return new Term(b, Formulas.pad(b, rows, List.of(0, first), List.of(0, missing), 0))
        .slice(1, 0, width * width);
  }

  private static Node embed(Call call) {
    Term x = Term.of(call, "self");
    Shape result = Calls.resultShape(call);
    Permutation toLast = toLast(call, result.rank(), -2);
    Term flat =
        spread(x.reshape(x.shape().size(0, result.rank() - 2), x.shape().dim(-1)), offset(call));
    return Formulas.transpose(
        x.b(), Formulas.reshape(x.b(), flat.node(), toLast.apply(result)), toLast.inverse());
  }
}
