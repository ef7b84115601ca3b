package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Bitwise;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Gather;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Call;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Embeddings that are reduced over bags of indices. */
final class Bags {
  /** In the order of PyTorch's codes for the argument {@code mode}. */
  private static final List<Reduce.Kind> MODES =
      List.of(Reduce.Kind.SUM, Reduce.Kind.MEAN, Reduce.Kind.MAX);

  private Bags() {}

  static void addTo(Catalog aten) {
    aten.add("embedding_bag _embedding_bag _embedding_bag_forward_only", Bags::reduce);
  }

  private static Node reduce(Call call) {
    call.ignore("scale_grad_by_freq", "sparse", "include_last_offset");
    Builder b = call.builder();
    Reduce.Kind kind = Calls.choice(MODES, call.integer("mode").orElse(0), "mode");
    int bags = Calls.positive(Calls.resultShape(call).dim(0), "the number of bags");
    int width = Calls.resultShape(call).dim(1);
    Term indices = Term.given(call, "indices");
    int count = indices.shape().size();
    Term found = new Term(b, b.add(new Gather(), call.tensor("weight"), indices.node()));
    Term rows =
        call.optionalTensor("per_sample_weights")
            .map(gains -> found.times(new Term(b, gains).reshape(count, 1)))
            .orElse(found);
    long padding = call.integer("padding_idx").orElse(-1);
    Term offsets = Term.given(call, "offsets").as(DType.INT32);
    if (padding < 0 && count % bags == 0 && areSpaced(offsets, count / bags)) {
      return Calls.shaped(call, rows.reshape(bags, count / bags, width).reduce(kind, 1).node());
    }
    Term places = Term.integers(b, IntStream.range(0, count));
    Term ends = offsets.join(0, offsets.number(count)).slice(0, 1, bags).reshape(bags, 1);
    Term inside =
        places
            .then(Compare.GREATER_EQUAL, offsets.slice(0, 0, bags).reshape(bags, 1))
            .then(Bitwise.AND, ends.then(Compare.GREATER, places));
    Term members =
        padding < 0
            ? inside
            : inside.then(Bitwise.AND, indices.then(Compare.EQUAL, (double) padding).not());
    return Calls.shaped(call, ofMembers(kind, rows, members.reshape(bags, count, 1)).node());
  }

  private static boolean areSpaced(Term offsets, int step) {
    int[] even = IntStream.range(0, offsets.shape().size()).map(i -> i * step).toArray();
    return Calls.known(offsets.node())
        .filter(known -> Arrays.equals(known.borrowInts(), even))
        .isPresent();
  }

  /** An empty bag gives zeros. */
  private static Term ofMembers(Reduce.Kind kind, Term rows, Term members) {
    Term zero = rows.number(0);
    if (kind == Reduce.Kind.MAX) {
      Term largest = members.select(rows, rows.reduce(Reduce.Kind.MIN, 0)).reduce(kind, 1);
      return members.reduce(kind, 1).select(largest, zero);
    }
    Term sums = members.select(rows, zero).reduce(Reduce.Kind.SUM, 1);
    Term sizes = members.as(rows.dtype()).reduce(Reduce.Kind.SUM, 1);
    return kind == Reduce.Kind.SUM
        ? sums
        : sums.times(sizes.then(Binary.MAXIMUM, 1).then(Unary.RECIPROCAL));
  }
}
