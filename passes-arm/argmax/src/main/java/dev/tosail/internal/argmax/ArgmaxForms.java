package dev.tosail.internal.argmax;

import com.google.auto.service.AutoService;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.ArgReduce;
import dev.tosail.ops.Cast;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Movement;
import dev.tosail.ops.Softmax;
import dev.tosail.ops.Unary;
import dev.tosail.ops.tosa.ArgMax;
import dev.tosail.spi.Pass;
import dev.tosail.spi.PassContext;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Turns every spelling of argmax and argmin into TOSA's ARGMAX, which has an axis, drops it, and
 * gives int32:
 *
 * <pre>
 * argmin(x, keepdim)   becomes   int64(reshape(arg_max(flatten(-x))))
 * </pre>
 *
 * The widening then sinks through whatever only moves the indices, so that it ends at the program's
 * border or cancels against a lookup's narrowing. Among integers only the argmax of int8 is taken:
 * TOSA searches no int32, and negating can overflow.
 */
@AutoService(Pass.class)
public final class ArgmaxForms implements Pass {
  @Override
  public String id() {
    return "argmax-forms";
  }

  @Override
  public Graph run(Graph graph, PassContext context) {
    boolean lastAxisOnly = context.target().has("u55");
    return context.rewrite(
        graph,
        List.of(
            ArgmaxForms::skipSoftmax,
            (node, b) -> toArgMax(node, lastAxisOnly, b),
            ArgmaxForms::sinkWidening));
  }

  /** A softmax keeps the order within its rows, but rounding its result makes ties. */
  private static Optional<Node> skipSoftmax(Node node, Builder b) {
    return node.op() instanceof ArgReduce search
            && node.input(0).op() instanceof Softmax softmax
            && search.axis().equals(OptionalInt.of(softmax.axis()))
        ? Optional.of(node.withInputs(node.input(0).inputs()))
        : Optional.empty();
  }

  private static Optional<Node> toArgMax(Node node, boolean lastAxisOnly, Builder b) {
    if (!(node.op() instanceof ArgReduce search)
        || !(node.input(0).type().dtype().isFloat()
            || (search.largest() && node.input(0).type().dtype() == DType.INT8))) {
      return Optional.empty();
    }
    Node values = search.largest() ? node.input(0) : b.add(Unary.NEGATE, node.input(0));
    if (search.axis().isEmpty() || values.shape().rank() == 1) {
      values = Formulas.reshape(b, values, 1, values.shape().size());
    }
    int last = values.shape().rank() - 1;
    int axis = values.shape().equals(node.input(0).shape()) ? search.axis().orElse(last) : last;
    if (lastAxisOnly) {
      values =
          withoutBatch(b, Formulas.transpose(b, values, Permutation.moving(last + 1, axis, last)));
      axis = values.shape().rank() - 1;
    }
    return Optional.of(
        Formulas.cast(
            b, Formulas.reshape(b, b.add(new ArgMax(axis), values), node.shape()), DType.INT64));
  }

  /** The U55 has no batch axis, so whatever precedes the last three axes joins the height. */
  private static Node withoutBatch(Builder b, Node rows) {
    Shape shape = rows.shape();
    int rank = shape.rank();
    return rank > 3 && shape.size(0, rank - 3) > 1
        ? Formulas.reshape(b, rows, shape.size(0, rank - 2), shape.dim(-2), shape.dim(-1))
        : rows;
  }

  private static Optional<Node> sinkWidening(Node node, Builder b) {
    if (!(node.op() instanceof Movement)
        || !node.inputs().stream().allMatch(ArgmaxForms::isWidenedIndex)) {
      return Optional.empty();
    }
    return Optional.of(
        Formulas.cast(
            b,
            b.add(node.op(), node.inputs().stream().map(wide -> wide.input(0)).toList()),
            DType.INT64));
  }

  private static boolean isWidenedIndex(Node node) {
    return node.op().equals(new Cast(DType.INT64))
        && node.input(0).type().values().dtype() == DType.INT32;
  }
}
