package dev.tosail.ops;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;

/**
 * Makes one transpose of two with a reshape between them, as in cutting an image into patches. That
 * is possible if the axes on both sides of the reshape are runs of the same smaller ones.
 */
final class ChainedTransposes {
  private static final int HIGHEST_RANK = 6;

  private ChainedTransposes() {}

  static Optional<Node> compose(Node node, Builder b) {
    if (!(node.op() instanceof Transpose second
        && node.input(0).op() instanceof Reshape
        && node.input(0).input(0).op() instanceof Transpose first)) {
      return Optional.empty();
    }
    Node reshaped = node.input(0);
    Node between = reshaped.input(0);
    if (!b.hasOneUse(reshaped) || !b.hasOneUse(between) || !AxisRuns.suits(between)) {
      return Optional.empty();
    }
    // Each small axis is known by the number of elements from it on.
    TreeSet<Integer> tails = new TreeSet<>(Reshape.tails(between.shape()));
    tails.addAll(Reshape.tails(reshaped.shape()));
    tails.add(1);
    if (tails.tailSet(2).stream().anyMatch(tail -> tail % requireNonNull(tails.lower(tail)) != 0)) {
      return Optional.empty();
    }
    List<Integer> given = smallAxes(between.shape(), first.order().inverse(), tails);
    List<Integer> wanted = smallAxes(reshaped.shape(), second.order(), tails);
    Shape fine =
        new Shape(Lists.transform(given, tail -> tail / requireNonNull(tails.lower(tail))));
    Node whole =
        b.addLike(
            node.type(),
            new Transpose(new Permutation(Lists.transform(wanted, given::indexOf))),
            Formulas.reshape(b, between.input(0), fine));
    return AxisRuns.fewest(whole)
        .filter(runs -> runs.starts().size() <= HIGHEST_RANK)
        .map(runs -> Formulas.reshape(b, runs.compute(whole, b), node.shape()));
  }

  /** The small axes of a shape, once its own are in an order. */
  private static List<Integer> smallAxes(
      Shape shape, Permutation order, NavigableSet<Integer> tails) {
    return order.axes().stream()
        .flatMap(
            axis ->
                tails
                    .subSet(
                        shape.size(axis + 1, shape.rank()),
                        false,
                        shape.size(axis, shape.rank()),
                        true)
                    .descendingSet()
                    .stream())
        .toList();
  }
}
