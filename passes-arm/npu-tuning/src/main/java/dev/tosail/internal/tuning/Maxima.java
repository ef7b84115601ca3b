package dev.tosail.internal.tuning;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Reshape;
import dev.tosail.ops.Window;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.ops.tosa.MaxPool2d;
import dev.tosail.spi.Rule;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** The pooling unit reads each element of a window anew, and works on channels side by side. */
final class Maxima {
  static final List<Rule> RULES = List.of(Maxima::separate, Maxima::acrossChannels);

  /** Below this, the second pool costs what it saves. */
  private static final int SMALLEST_SEPARATED = 4;

  private static final int CHANNELS_AT_ONCE = 16;

  private Maxima() {}

  /** Where windows overlap, a pool of the columns and one of the rows read less. */
  private static Optional<Node> separate(Node node, Builder b) {
    if (!(node.op() instanceof MaxPool2d pool)
        || Collections.min(pool.window().kernel()) < SMALLEST_SEPARATED
        || Collections.max(pool.window().stride()) > 1
        || Collections.min(node.shape().dims().subList(1, 3)) < SMALLEST_SEPARATED) {
      return Optional.empty();
    }
    Window both = pool.window();
    Node columns =
        b.add(
            new MaxPool2d(
                Window.of(both.kernel().get(0), 1)
                    .withPadding(
                        List.of(both.padBefore().get(0), 0), List.of(both.padAfter().get(0), 0))),
            node.input(0));
    return Optional.of(
        b.addLike(
            node.type(),
            new MaxPool2d(
                Window.of(1, both.kernel().get(1))
                    .withPadding(
                        List.of(0, both.padBefore().get(1)), List.of(0, both.padAfter().get(1)))),
            columns));
  }

  /** A reduction of the last axis uses one channel. Transposed, the rows are the channels. */
  private static Optional<Node> acrossChannels(Node node, Builder b) {
    if (!(node.op() instanceof IntegerReduce reduce) || reduce.kind() == Reduce.Kind.SUM) {
      return Optional.empty();
    }
    Shape shape = node.input(0).shape();
    int last = shape.rank() - 1;
    if (reduce.axis() != last
        || last == 0
        || node.type().dtype().bits() > Short.SIZE
        || Math.min(shape.dim(last), shape.dim(last - 1)) < CHANNELS_AT_ONCE) {
      return Optional.empty();
    }
    Node turned =
        Formulas.transpose(b, node.input(0), Permutation.moving(shape.rank(), last, last - 1));
    return Optional.of(
        b.addLike(
            node.type(),
            new Reshape(node.shape()),
            b.add(new IntegerReduce(reduce.kind(), last - 1), turned)));
  }
}
