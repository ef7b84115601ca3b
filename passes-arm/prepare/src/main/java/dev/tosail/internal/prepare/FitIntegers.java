package dev.tosail.internal.prepare;

import com.google.auto.service.AutoService;
import com.google.common.collect.ImmutableList;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.View;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Bitwise;
import dev.tosail.ops.Cast;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Movement;
import dev.tosail.ops.Reduce;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.Pass;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.Rule;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Fits integer arithmetic to TOSA, which has no int64, and leaves open what a sum beyond int32 is:
 *
 * <pre>
 * add(x, y) of int64 that fits 32 bits   becomes   int64(add(int32(x), int32(y)))
 * add(x, y) of int32 that may overflow   becomes   a sum of 16-bit halves, which wraps as PyTorch's does
 * </pre>
 *
 * Casts between narrowed nodes cancel. Arithmetic that may need more than 32 bits is left alone.
 */
@AutoService(Pass.class)
public final class FitIntegers implements Pass {
  @Override
  public String id() {
    return "fit-integers";
  }

  @Override
  public Graph run(Graph graph, PassContext context) {
    if (graph.nodes().stream().noneMatch(node -> computesInInt64(node) || sumsInInt32(node))) {
      return graph;
    }
    IntegerBounds bounds = new IntegerBounds(graph, context);
    Set<Node> trusted = new LinkedHashSet<>();
    Graph fitted =
        context.rebuild(
            graph,
            (original, rebuilt, b) -> {
              if (computesInInt64(original)
                  && int64Among(original).allMatch(x -> bounds.of(x).fits(DType.INT32))) {
                int64Among(original).forEach(trusted::add);
                return narrowed(rebuilt, b);
              }
              return sumsInInt32(original) && bounds.wraps(original)
                  ? wrapping(rebuilt, b)
                  : rebuilt;
            });
    bounds.assumedFor(trusted).forEach(node -> context.report(assumption(node, bounds.of(node))));
    return context.rewrite(
        fitted,
        ImmutableList.<Rule>builder().addAll(FoldConstants.RULES).addAll(IndexForms.RULES).build());
  }

  private static Stream<Node> int64Among(Node node) {
    return Stream.concat(Stream.of(node), node.inputs().stream())
        .filter(x -> x.types().size() == 1 && x.type().dtype() == DType.INT64);
  }

  /** A view costs nothing in any kind, unless it stands between narrowed nodes. */
  private static boolean computesInInt64(Node node) {
    Operator op = node.op();
    boolean computes =
        op instanceof Binary
            || op instanceof Bitwise
            || op instanceof Compare
            || (op instanceof Cast cast && cast.to().isFloat())
            || op instanceof Reduce
            || (op instanceof Movement && !(op instanceof View));
    return computes && int64Among(node).findAny().isPresent();
  }

  private static boolean sumsInInt32(Node node) {
    boolean sums =
        node.op() == Binary.ADD
            || node.op() == Binary.SUBTRACT
            || (node.op() instanceof Reduce reduce && reduce.kind() == Reduce.Kind.SUM);
    return sums && node.type().values().dtype() == DType.INT32;
  }

  private static Node narrowed(Node node, Builder b) {
    List<Node> operands =
        node.inputs().stream()
            .map(x -> x.type().dtype() == DType.INT64 ? Formulas.cast(b, x, DType.INT32) : x)
            .toList();
    Node result = b.add(node.op(), operands);
    return node.type().dtype() == DType.INT64 ? Formulas.cast(b, result, DType.INT64) : result;
  }

  /** The halves have room for 32,767 terms. A longer sum is left to the CPU, in int64. */
  private static Node wrapping(Node node, Builder b) {
    if (node.input(0).shape().size() / Math.max(1, node.shape().size()) > Short.MAX_VALUE) {
      return Formulas.cast(
          b, b.add(node.op(), Formulas.cast(b, node.input(0), DType.INT64)), DType.INT32);
    }
    Node lows = b.add(node.op(), node.inputs().stream().map(x -> lowHalf(x, b)).toList());
    Node highs = b.add(node.op(), node.inputs().stream().map(x -> highHalf(x, b)).toList());
    return b.add(
        Binary.ADD, raised(b.add(Binary.ADD, highs, highHalf(lows, b)), b), lowHalf(lows, b));
  }

  private static Node highHalf(Node x, Builder b) {
    return Formulas.binary(b, Bitwise.SHIFT_RIGHT, x, Short.SIZE);
  }

  private static Node lowHalf(Node x, Builder b) {
    return b.add(Binary.SUBTRACT, x, raised(highHalf(x, b), b));
  }

  private static Node raised(Node half, Builder b) {
    return Formulas.binary(b, Bitwise.SHIFT_LEFT, half, Short.SIZE);
  }

  private static Diagnostic assumption(Node node, Interval bounds) {
    return new Diagnostic(
        Diagnostic.Severity.NOTE,
        node.origin(),
        String.format(
            Locale.ROOT,
            "int64 arithmetic on it is done in int32, which is sure to be exact for magnitudes up to %,.0f",
            bounds.magnitude()),
        "If its values can be larger, calibrate with such values, or disable fit-integers");
  }
}
