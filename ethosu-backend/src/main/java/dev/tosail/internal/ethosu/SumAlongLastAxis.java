package dev.tosail.internal.ethosu;

import com.google.common.primitives.Ints;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.spi.Rule;
import java.util.Optional;

/**
 * The U55 sums along the last axis only. Vela transposes for any other, but gives up if what lies
 * before or after it is large. There the transpose is spelled out, for {@link SplitTransposes}.
 */
final class SumAlongLastAxis implements Rule {
  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    if (!(node.op() instanceof IntegerReduce sum) || sum.kind() != Reduce.Kind.SUM) {
      return Optional.empty();
    }
    Shape shape = node.input(0).shape();
    int outer = shape.size(0, sum.axis());
    int length = shape.dim(sum.axis());
    int inner = shape.size(sum.axis() + 1, shape.rank());
    if (sum.axis() == shape.rank() - 1 || Ints.max(outer, length, inner) <= Limit.LONGEST_AXIS) {
      return Optional.empty();
    }
    Node lines =
        Formulas.transpose(
            b, Formulas.reshape(b, node.input(0), outer, length, inner), Permutation.of(0, 2, 1));
    return Optional.of(
        Formulas.reshape(b, b.add(new IntegerReduce(sum.kind(), 2), lines), node.shape()));
  }
}
