package dev.tosail.internal.ethosu;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Transpose;
import dev.tosail.ops.tosa.GatherRows;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.spi.Rule;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The U55 cannot gather. It can compare each index with the number of every row, and keep the row
 * that matches. That visits the whole table for each index, and so pays only for small lookups.
 */
final class LookUpByComparison implements Rule {
  /** Each costs about five cycles. Beyond this, leaving the NPU for the lookup is cheaper. */
  static final int MOST_ELEMENTS = 4096;

  @Override
  public Optional<Node> rewrite(Node node, Builder b) {
    if (!(node.op() instanceof GatherRows)
        || (long) node.input(0).shape().size() * node.input(1).shape().size() > MOST_ELEMENTS) {
      return Optional.empty();
    }
    Node table = node.input(0);
    DType kind = table.type().dtype();
    int rows = table.shape().dim(1);
    int count = node.input(1).shape().size();
    Node indices = Int32.of(b, Formulas.reshape(b, node.input(1), count, 1, 1)).as(DType.INT16);
    Node numbers =
        b.constant(
            Tensor.ofInts(
                TensorType.of(DType.INT16, count, 1, rows),
                IntStream.range(0, count * rows).map(i -> i % rows).toArray()));
    Node matches = ByteTables.equal(b, indices, numbers);
    // The NPU sums only the last axis quickly.
    Node columns = b.add(new Transpose(Permutation.of(0, 2, 1)), table);
    Node kept = Int32.of(b, matches).times(Int32.of(b, columns)).as(kind);
    Node found =
        Int32.of(b, b.add(new IntegerReduce(Reduce.Kind.SUM, 2), Int32.of(b, kept).node()))
            .as(kind);
    return Optional.of(Formulas.reshape(b, found, node.shape()));
  }
}
