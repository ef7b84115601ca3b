package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Einstein sums, as one product of matrices for each further factor, from left to right. */
final class Einsum {
  private static final String ELLIPSIS = "...";

  private Einsum() {}

  /** A tensor with a label for each axis. Letters are positive; an ellipsis counts back from -1. */
  record Factor(Node node, List<Integer> labels) {
    Factor {
      checkArgument(
          labels.size() == node.shape().rank(),
          "%s labels do not fit %s",
          labels.size(),
          node.shape());
    }

    int size(int label) {
      return node.shape().dim(labels.indexOf(label));
    }

    List<Integer> labels(Predicate<Integer> test) {
      return labels.stream().filter(test).toList();
    }

    /** With the axes in groups, each of which becomes one axis. */
    Node arranged(Builder b, List<List<Integer>> groups) {
      List<Integer> order = groups.stream().flatMap(List::stream).map(labels::indexOf).toList();
      return Formulas.reshape(
          b,
          Formulas.transpose(b, node, new Permutation(order)),
          groups.stream()
              .mapToInt(group -> group.stream().mapToInt(this::size).reduce(1, (x, y) -> x * y))
              .toArray());
    }
  }

  static Node of(Builder b, String equation, List<Node> operands) {
    List<String> sides =
        Splitter.on("->").splitToList(CharMatcher.whitespace().removeFrom(equation));
    List<String> terms = Splitter.on(',').splitToList(sides.get(0));
    checkArgument(
        terms.size() == operands.size(), "%s does not have %s operands", equation, operands.size());
    List<Factor> factors = new ArrayList<>();
    for (Node operand : operands) {
      String term = terms.get(factors.size());
      int unnamed = operand.shape().rank() - term.replace(ELLIPSIS, "").length();
      factors.add(new Factor(operand, labels(term, unnamed)));
    }
    List<Integer> all = factors.stream().flatMap(factor -> factor.labels.stream()).toList();
    int unnamed = -Math.min(0, all.stream().min(Integer::compare).orElse(0));
    List<Integer> result =
        sides.size() > 1
            ? labels(sides.get(1), unnamed)
            : all.stream()
                .filter(label -> label < 0 || Collections.frequency(all, label) == 1)
                .distinct()
                .sorted()
                .toList();
    return of(b, factors, result);
  }

  private static List<Integer> labels(String term, int unnamed) {
    return term.replace(ELLIPSIS, ".")
        .chars()
        .flatMap(letter -> letter == '.' ? IntStream.range(-unnamed, 0) : IntStream.of(letter))
        .boxed()
        .toList();
  }

  static Node of(Builder b, List<Factor> given, List<Integer> result) {
    List<Factor> factors = given.stream().map(factor -> diagonals(b, squeezed(b, factor))).toList();
    Factor total = factors.get(0);
    for (int i = 1; i < factors.size(); i++) {
      Set<Integer> needed = new HashSet<>(result);
      factors.subList(i + 1, factors.size()).forEach(later -> needed.addAll(later.labels));
      total = product(b, total, factors.get(i), needed);
    }
    Factor summed = summed(b, total, result::contains);
    return summed.arranged(b, result.stream().map(label -> summed.labels(label::equals)).toList());
  }

  /** Without axes of size 1, so that they broadcast. */
  private static Factor squeezed(Builder b, Factor x) {
    Shape shape = x.node.shape();
    List<Integer> axes =
        IntStream.range(0, shape.rank()).filter(axis -> shape.dim(axis) != 1).boxed().toList();
    return new Factor(
        Formulas.reshape(b, x.node, axes.stream().mapToInt(shape::dim).toArray()),
        axes.stream().map(x.labels::get).toList());
  }

  /** A repeated label picks a diagonal, which becomes the last axis. */
  private static Factor diagonals(Builder b, Factor x) {
    Node node = x.node;
    List<Integer> labels = x.labels;
    for (int label : x.labels) {
      int first = labels.indexOf(label);
      int last = labels.lastIndexOf(label);
      if (first < last) {
        int rank = labels.size();
        Permutation order =
            Permutation.moving(rank, last, rank - 1)
                .then(Permutation.moving(rank, first, rank - 1));
        node = Diagonals.read(new Term(b, Formulas.transpose(b, node, order)), 0).node();
        labels = order.apply(labels).subList(0, rank - 1);
      }
    }
    return new Factor(node, labels);
  }

  private static Factor summed(Builder b, Factor x, Predicate<Integer> kept) {
    List<Integer> axes = x.labels(kept.negate()).stream().map(x.labels::indexOf).toList();
    List<Integer> labels = x.labels(kept);
    return axes.isEmpty()
        ? x
        : new Factor(
            Formulas.reshape(
                b,
                b.add(new Reduce(Reduce.Kind.SUM, axes), x.node),
                labels.stream().mapToInt(x::size).toArray()),
            labels);
  }

  private static Factor product(Builder b, Factor first, Factor second, Set<Integer> needed) {
    Factor x = summed(b, first, label -> needed.contains(label) || second.labels.contains(label));
    Factor y = summed(b, second, label -> needed.contains(label) || x.labels.contains(label));
    List<Integer> batch = x.labels(label -> y.labels.contains(label) && needed.contains(label));
    List<Integer> depth = x.labels(label -> !needed.contains(label));
    List<Integer> rows = x.labels(label -> !y.labels.contains(label));
    List<Integer> columns = y.labels(label -> !x.labels.contains(label));
    Node left = x.arranged(b, List.of(batch, rows, depth));
    Node right = y.arranged(b, List.of(batch, depth, columns));
    Node product =
        depth.isEmpty()
            ? b.add(Binary.MULTIPLY, left, right)
            : Products.multiply(b, left, right, Optional.empty());
    List<Integer> labels = Stream.of(batch, rows, columns).flatMap(List::stream).toList();
    int[] sizes =
        labels.stream().mapToInt(label -> (columns.contains(label) ? y : x).size(label)).toArray();
    return new Factor(Formulas.reshape(b, product, sizes), labels);
  }
}
