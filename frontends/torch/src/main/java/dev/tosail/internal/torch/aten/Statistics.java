package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Power;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Call;
import dev.tosail.spi.TosailException;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Variances, and the lengths of and distances between vectors. */
final class Statistics {
  private Statistics() {}

  static void addTo(Catalog aten) {
    aten.add("var", call -> moments(call, false).get(0));
    aten.add("std", call -> moments(call, true).get(0));
    aten.addSeveral("var_mean", call -> moments(call, false));
    aten.addSeveral("std_mean", call -> moments(call, true));
    aten.add("linalg_vector_norm", call -> norm(call, call.number("ord").orElse(2)));
    aten.add("norm", call -> norm(call, call.number("p").orElse(2)));
    aten.add(
        "frobenius_norm linalg_norm.ord_str linalg_matrix_norm.str_ord", Statistics::frobenius);
    aten.add("linalg_norm", Statistics::vectorOrFrobenius);
    aten.add("_weight_norm _weight_norm_interface", Statistics::weightNorm);
    aten.add(
        "norm_except_dim",
        call -> Calls.shaped(call, lengthOfSlices(call, call.number("pow").orElse(2)).node()));
    aten.add("cosine_similarity", Statistics::cosine);
    aten.add("pairwise_distance", Statistics::pairwise);
    aten.add("cdist _cdist_forward", Statistics::allDistances);
    aten.add(
        "dist",
        call -> {
          Term gap = Term.of(call, "self").minus(Term.of(call, "other"));
          return Calls.shaped(
              call, length(gap, call.number("p").orElse(2), axes(call, gap)).node());
        });
  }

  /** No axes, or an empty list of them, means all. */
  private static List<Integer> axes(Call call, Term x) {
    call.ignore("keepdim", "dtype");
    int rank = x.node().shape().rank();
    List<Long> given = call.integers("dim").orElse(List.of());
    return given.isEmpty() || rank == 0
        ? Permutation.identity(rank).axes()
        : given.stream().map(axis -> Calls.axis(axis, rank)).toList();
  }

  private static List<Node> moments(Call call, boolean root) {
    Term x = Term.of(call, "self");
    Reduce average = new Reduce(Reduce.Kind.MEAN, axes(call, x));
    Term mean = x.then(average);
    double count =
        average.axes().stream().mapToDouble(x.node().shape()::dim).reduce(1, (m, n) -> m * n);
    double correction =
        call.number("correction").orElse(call.flag("unbiased").orElse(true) ? 1 : 0);
    Term variance =
        x.minus(mean)
            .then(new Power(2))
            .then(average)
            .times(count / Math.max(0, count - correction));
    return Stream.of(root ? variance.then(Unary.SQRT) : variance, mean)
        .map(result -> Calls.shaped(call, result.node()))
        .toList();
  }

  private static Node norm(Call call, double order) {
    Term x = Term.of(call, "self");
    return Calls.shaped(call, length(x, order, axes(call, x)).node());
  }

  private static Node frobenius(Call call) {
    if (!call.text("ord").orElse("fro").equals("fro")) {
      throw needsSingularValues(call);
    }
    Term x = Term.of(call, "self");
    int rank = x.node().shape().rank();
    List<Integer> axes = axes(call, x);
    boolean matrices = call.integers("dim").isEmpty() && rank > 2;
    return Calls.shaped(call, length(x, 2, matrices ? axes.subList(rank - 2, rank) : axes).node());
  }

  private static Node vectorOrFrobenius(Call call) {
    if (call.number("ord").isPresent() && axes(call, Term.of(call, "self")).size() > 1) {
      throw needsSingularValues(call);
    }
    return norm(call, call.number("ord").orElse(2));
  }

  private static TosailException needsSingularValues(Call call) {
    return call.unsupported(
        "of the norms of a matrix only the Frobenius norm is supported",
        "Use torch.linalg.vector_norm");
  }

  private static Term length(Term x, double order, List<Integer> axes) {
    Reduce sum = new Reduce(Reduce.Kind.SUM, axes);
    if (order == 2) {
      return x.then(new Power(2)).then(sum).then(Unary.SQRT);
    }
    Term size = x.then(Unary.ABS);
    if (Double.isInfinite(order)) {
      return size.then(new Reduce(order > 0 ? Reduce.Kind.MAX : Reduce.Kind.MIN, axes));
    }
    if (order == 0 || order == 1) {
      return (order == 0 ? size.then(Unary.SIGN) : size).then(sum);
    }
    return size.then(new Power(order)).then(sum).then(new Power(1 / order));
  }

  private static Node weightNorm(Call call) {
    Term gain = Term.of(call, "g").then(Binary.DIVIDE, lengthOfSlices(call, 2));
    return Term.of(call, "v").times(gain).node();
  }

  /** One length for each index of an axis. To PyTorch, the axis -1 means one for the whole. */
  private static Term lengthOfSlices(Call call, double order) {
    Term v = Term.of(call, "v");
    int rank = v.shape().rank();
    int kept = call.integer("dim").orElse(0) == -1 ? -1 : Calls.dim(call, rank);
    return length(
        v, order, Permutation.identity(rank).axes().stream().filter(axis -> axis != kept).toList());
  }

  private static Node cosine(Call call) {
    Builder b = call.builder();
    Term x = Term.of(call, "x1");
    Term y = Term.of(call, "x2");
    Shape shape = x.times(y).node().shape();
    List<Integer> axes = List.of(Calls.axis(call.integer("dim").orElse(1), shape.rank()));
    Clamp floor = new Clamp(call.number("eps").orElse(1e-8), Double.POSITIVE_INFINITY);
    UnaryOperator<Term> unit =
        given -> {
          Term ranked = new Term(b, Formulas.withRank(b, given.node(), shape.rank()));
          Shape own = ranked.node().shape().with(axes.get(0), shape.dim(axes.get(0)));
          Term whole = new Term(b, Formulas.broadcast(b, ranked.node(), own));
          return whole.then(Binary.DIVIDE, length(whole, 2, axes).then(floor));
        };
    return Calls.shaped(
        call, unit.apply(x).times(unit.apply(y)).then(new Reduce(Reduce.Kind.SUM, axes)).node());
  }

  private static Node pairwise(Call call) {
    call.ignore("keepdim");
    Term gap =
        Term.of(call, "x1")
            .minus(Term.of(call, "x2"))
            .then(Binary.ADD, call.number("eps").orElse(1e-6));
    return alongLastAxis(call, gap);
  }

  private static Node allDistances(Call call) {
    call.ignore("compute_mode");
    Builder b = call.builder();
    BiFunction<String, Integer, Term> spread =
        (name, fromEnd) -> {
          Node x = call.tensor(name);
          int axis = x.shape().rank() - fromEnd;
          return new Term(b, Formulas.reshape(b, x, x.shape().replace(axis, axis, 1)));
        };
    return alongLastAxis(call, spread.apply("x1", 1).minus(spread.apply("x2", 2)));
  }

  private static Node alongLastAxis(Call call, Term gap) {
    List<Integer> last = List.of(gap.node().shape().rank() - 1);
    return Calls.shaped(call, length(gap, call.number("p").orElse(2), last).node());
  }
}
