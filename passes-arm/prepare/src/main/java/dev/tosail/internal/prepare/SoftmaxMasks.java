package dev.tosail.internal.prepare;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Exponentials;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.InputExtremes;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Softmax;
import dev.tosail.spi.Rule;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Takes the values that stand for minus infinity out of the scores of a softmax, and hands it a
 * mask instead. No range holds both them and the scores.
 */
final class SoftmaxMasks implements Rule {
  private final Map<Node, InputExtremes> inputs;

  SoftmaxMasks(Map<Node, InputExtremes> inputs) {
    this.inputs = inputs;
  }

  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    int axis =
        node.op() instanceof Softmax softmax
            ? softmax.axis()
            : node.op() instanceof Exponentials terms ? terms.axis() : -1;
    if (axis < 0 || node.inputs().size() > 1 || node.shape().size() == 0) {
      return Optional.empty();
    }
    return new MaskSearch(inputs, b)
        .split(node.input(0))
        .filter(parts -> parts.rest().isPresent())
        .map(parts -> masked(node, axis, parts, b));
  }

  private static Node masked(Node node, int axis, MaskSearch.Parts parts, Builder b) {
    Node scores = Formulas.broadcast(b, parts.rest().orElseThrow(), node.shape());
    Node kept = Constants.folded(parts.kept(), b);
    if (Formulas.isFilledWith(kept, 1)) {
      return b.add(node.op(), scores);
    }
    Node any = b.add(new Reduce(Reduce.Kind.MAX, List.of(axis)), kept);
    Node empty = not(any, b);
    if (parts.emptyRow() == MaskSearch.EmptyRow.NOTHING || Formulas.isFilledWith(empty, 0)) {
      return b.add(node.op(), scores, kept);
    }
    Node spare = Constants.folded(parts.spare(), b);
    if (!Formulas.isFilledWith(spare, 1)) {
      Node none = not(b.add(new Reduce(Reduce.Kind.MAX, List.of(axis)), spare), b);
      empty = MaskSearch.both(empty, b.add(Binary.MAXIMUM, spare, none), b);
    }
    Node everyRow = b.add(Binary.MAXIMUM, kept, empty);
    return b.add(
        node.op(),
        parts.emptyRow() == MaskSearch.EmptyRow.UNMASKED
            ? scores
            : b.add(Binary.MULTIPLY, scores, any),
        everyRow);
  }

  private static Node not(Node mask, Builder b) {
    return Constants.folded(b.add(Binary.SUBTRACT, Formulas.scalar(b, mask, 1), mask), b);
  }
}
