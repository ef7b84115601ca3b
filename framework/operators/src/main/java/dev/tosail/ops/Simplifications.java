package dev.tosail.ops;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Tensor;
import dev.tosail.spi.Rule;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Rules that are right in every phase, for passes to tidy up with. */
public final class Simplifications {
  /**
   * Merges chains of reshapes, slices and transposes, drops movements that move nothing, and moves
   * constants at compile time.
   */
  public static final List<Rule> MOVEMENTS =
      List.of(
          Simplifications::dropIdleMovement,
          Simplifications::mergeMovements,
          Simplifications::moveConstant);

  private Simplifications() {}

  private static Optional<Node> dropIdleMovement(Node node, Builder b) {
    Operator op = node.op();
    boolean idleIfSameShape =
        op instanceof Reshape
            || op instanceof Slice
            || op instanceof Pad
            || op instanceof Tile
            || op instanceof Concat
            || (op instanceof Transpose transpose && transpose.order().isIdentity());
    return idleIfSameShape && node.input(0).type().equals(node.type())
        ? Optional.of(node.input(0))
        : Optional.empty();
  }

  private static Optional<Node> mergeMovements(Node node, Builder b) {
    if (node.op() instanceof Reshape && node.input(0).op() instanceof Reshape) {
      return Optional.of(b.addLike(node.type(), node.op(), node.input(0).input(0)));
    }
    if (node.op() instanceof Reinterpret outer && node.input(0).op() instanceof Reinterpret) {
      return Optional.of(Reinterpret.as(b, node.input(0), outer.to()));
    }
    if (node.op() instanceof Slice outer && node.input(0).op() instanceof Slice inner) {
      List<Integer> start =
          IntStream.range(0, outer.start().size())
              .mapToObj(axis -> inner.start().get(axis) + outer.start().get(axis))
              .toList();
      return Optional.of(
          b.addLike(node.type(), new Slice(start, outer.shape()), node.input(0).input(0)));
    }
    if (node.op() instanceof Transpose outer && node.input(0).op() instanceof Transpose inner) {
      return Optional.of(
          b.addLike(
              node.type(),
              new Transpose(inner.order().then(outer.order())),
              node.input(0).input(0)));
    }
    return Optional.empty();
  }

  private static Optional<Node> moveConstant(Node node, Builder b) {
    if (!(node.op() instanceof Movement)
        || node.op() instanceof Gather
        || node.op() instanceof Put) {
      return Optional.empty();
    }
    // A movement cannot fail, so it may wait until someone reads the weights.
    return constantOperands(node)
        .map(in -> b.constant(Tensor.derived(node.type(), in, () -> node.evaluate(in).get(0))));
  }

  /** The values of a node's operands, if it has some and all are constants. */
  public static Optional<List<Tensor>> constantOperands(Node node) {
    if (node.dependsOnInput()) {
      return Optional.empty();
    }
    List<Tensor> values =
        node.inputs().stream().flatMap(input -> input.constant().stream()).toList();
    return !values.isEmpty() && values.size() == node.inputs().size()
        ? Optional.of(values)
        : Optional.empty();
  }
}
