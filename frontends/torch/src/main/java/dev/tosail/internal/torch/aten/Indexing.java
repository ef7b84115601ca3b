package dev.tosail.internal.torch.aten;

import com.google.common.primitives.Ints;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Indexing by values that are known when compiling, as slices. This is how {@code
 * run_decompositions()} spells reflected padding, and writes to one row.
 */
final class Indexing {
  private Indexing() {}

  static void addTo(Catalog aten) {
    aten.add("arange", Indexing::range);
  }

  /** The elements at some indices of an axis, with one slice for each run of consecutive ones. */
  static List<Node> stretches(Builder b, Node x, int axis, IntStream picked) {
    int[] indices = picked.toArray();
    List<Node> slices = new ArrayList<>();
    for (int start = 0, end = 1; start < indices.length; end++) {
      if (end == indices.length || indices[end] != indices[end - 1] + 1) {
        slices.add(Formulas.slice(b, x, axis, indices[start], end - start));
        start = end;
      }
    }
    return slices;
  }

  private static Node range(Call call) {
    call.ignore("end", "dtype", "layout", "device", "pin_memory");
    TensorType type = call.resultTypes().get(0);
    double start = call.number("start").orElse(0);
    double step = call.number("step").orElse(1);
    int size = type.shape().size();
    if (!type.dtype().isFloat()) {
      return call.builder()
          .constant(
              Tensor.ofLongs(
                  type,
                  LongStream.range(0, size).map(i -> (long) start + i * (long) step).toArray()));
    }
    float[] values = new float[size];
    for (int i = 0; i < size; i++) {
      values[i] = (float) (start + i * step);
    }
    return call.builder().constant(Tensor.ofFloats(type, values));
  }

  static Node pick(Call call, int axis, Node indices) {
    Builder b = call.builder();
    Node x =
        Formulas.withRank(b, call.tensor("self"), Math.max(1, call.tensor("self").shape().rank()));
    int size = x.shape().dim(axis);
    List<Node> parts =
        stretches(
            b,
            x,
            axis,
            LongStream.of(Calls.known(indices).orElseThrow().longs())
                .mapToInt(i -> Ints.checkedCast(i < 0 ? i + size : i)));
    return parts.isEmpty()
        ? Factories.filled(call, 0)
        : Calls.shaped(call, Formulas.concat(b, parts, axis));
  }

  /**
   * Alternates between two tensors, if the condition is constant and varies along one axis at most.
   */
  static Optional<Node> splice(Call call, Node given, Node first, Node second) {
    Builder b = call.builder();
    Shape shape = Calls.resultShape(call);
    Node condition = Formulas.withRank(b, given, shape.rank());
    int axis = condition.shape().dims().indexOf(condition.shape().size());
    Optional<Tensor> known = Calls.known(condition);
    if (known.isEmpty() || (axis < 0 && shape.rank() > 0)) {
      return Optional.empty();
    }
    long[] mask = known.get().longs();
    Node chosen = Formulas.withRank(b, first, shape.rank());
    Node other = Formulas.withRank(b, second, shape.rank());
    if (mask.length <= 1) {
      return Optional.of(
          Formulas.broadcast(b, LongStream.of(mask).sum() != 0 ? chosen : other, shape));
    }
    List<Node> parts = new ArrayList<>();
    for (int start = 0, end = 1; start < mask.length; end++) {
      if (end == mask.length || mask[end] != mask[start]) {
        Node source = mask[start] != 0 ? chosen : other;
        Node part =
            source.shape().dim(axis) == 1
                ? source
                : Formulas.slice(b, source, axis, start, end - start);
        parts.add(Formulas.broadcast(b, part, shape.with(axis, end - start)));
        start = end;
      }
    }
    return Optional.of(Formulas.concat(b, parts, axis));
  }
}
