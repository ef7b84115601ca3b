package dev.tosail.ops;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.tosa.Conv2d;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A linear layer after a flatten does not care in which order its features come, as long as its
 * weights are in the same.
 */
final class FlattenedTranspose {
  private FlattenedTranspose() {}

  static Optional<Node> foldIntoWeights(Node node, Builder b) {
    if (!(node.op() instanceof Conv2d
            && node.input(0).op() instanceof Reshape flatten
            && node.input(0).input(0).op() instanceof Transpose transpose)
        || node.input(1).constant().isEmpty()
        || !b.hasOneUse(node.input(0))) {
      return Optional.empty();
    }
    Node transposed = node.input(0).input(0);
    Shape shape = transposed.shape();
    int firstMoved =
        IntStream.range(0, shape.rank())
            .filter(axis -> transpose.order().axes().get(axis) != axis)
            .findFirst()
            .orElse(shape.rank());
    // The transpose must stay within the features, which may hold several runs of the axes that it
    // moves.
    int run = shape.size(firstMoved, shape.rank());
    if (run == 0 || flatten.shape().dim(3) % run != 0) {
      return Optional.empty();
    }
    Node weights = node.input(1);
    Shape split = shape.replace(0, firstMoved, weights.shape().size() / run);
    List<Integer> back = new ArrayList<>(List.of(0));
    transpose.order().inverse().axes().stream()
        .skip(firstMoved)
        .forEach(axis -> back.add(axis - firstMoved + 1));
    Node permuted =
        Formulas.reshape(
            b,
            Formulas.transpose(b, Formulas.reshape(b, weights, split), new Permutation(back)),
            weights.shape());
    return Optional.of(
        node.withInputs(
            List.of(
                b.addLike(node.input(0).type(), flatten, transposed.input(0)),
                permuted,
                node.input(2))));
  }
}
