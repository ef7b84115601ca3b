package dev.tosail.internal.torch.aten;

import com.google.common.primitives.Ints;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.Arrays;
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
    aten.add("eq", Indexing::equal);
    aten.add("index.Tensor _unsafe_index.Tensor", Indexing::index);
    aten.add(
        "index_select",
        call ->
            pick(call, Calls.dim(call, call.tensor("self").shape().rank()), call.tensor("index")));
    aten.add("where.self", Indexing::where);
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

  private static Node equal(Call call) {
    Shape shape = Calls.resultShape(call);
    long[] left = integers(call, Calls.broadcast(call.builder(), call.tensor("self"), shape));
    long[] right = integers(call, Calls.broadcast(call.builder(), call.tensor("other"), shape));
    Arrays.setAll(left, i -> left[i] == right[i] ? 1 : 0);
    return call.builder().constant(Tensor.ofLongs(TensorType.of(DType.BOOL, shape), left));
  }

  private static Node index(Call call) {
    List<Optional<Node>> indices = call.optionalTensors("indices");
    List<Node> given = indices.stream().flatMap(Optional::stream).toList();
    // PyTorch reads booleans and bytes as a mask.
    if (given.size() != 1 || given.get(0).type().dtype().min() == 0) {
      throw call.unsupported(
          "indexing by a mask, or on several axes at once, is not supported",
          "Index one axis at a time, by integers");
    }
    return pick(call, indices.indexOf(Optional.of(given.get(0))), given.get(0));
  }

  private static Node pick(Call call, int axis, Node indices) {
    Builder b = call.builder();
    Node x =
        Formulas.withRank(b, call.tensor("self"), Math.max(1, call.tensor("self").shape().rank()));
    int size = x.shape().dim(axis);
    List<Node> parts =
        stretches(
            b,
            x,
            axis,
            LongStream.of(integers(call, indices))
                .mapToInt(i -> Ints.checkedCast(i < 0 ? i + size : i)));
    return parts.isEmpty()
        ? Factories.filled(call, 0)
        : Calls.shaped(call, Formulas.concat(b, parts, axis));
  }

  /** Alternates between the two tensors along the one axis on which the condition varies. */
  private static Node where(Call call) {
    Builder b = call.builder();
    Shape shape = Calls.resultShape(call);
    Node condition = Formulas.withRank(b, call.tensor("condition"), shape.rank());
    long[] mask = integers(call, condition);
    Node chosen = Formulas.withRank(b, Calls.promoted(call, "self"), shape.rank());
    Node other = Formulas.withRank(b, Calls.promoted(call, "other"), shape.rank());
    if (mask.length <= 1) {
      return Calls.broadcast(b, LongStream.of(mask).sum() != 0 ? chosen : other, shape);
    }
    int axis = condition.shape().dims().indexOf(mask.length);
    if (axis < 0) {
      throw call.unsupported(
          "a condition that varies along several axes is not supported",
          "Multiply by the mask instead");
    }
    List<Node> parts = new ArrayList<>();
    for (int start = 0, end = 1; start < mask.length; end++) {
      if (end == mask.length || mask[end] != mask[start]) {
        Node source = mask[start] != 0 ? chosen : other;
        Node part =
            source.shape().dim(axis) == 1
                ? source
                : Formulas.slice(b, source, axis, start, end - start);
        parts.add(Calls.broadcast(b, part, shape.with(axis, end - start)));
        start = end;
      }
    }
    return Formulas.concat(b, parts, axis);
  }

  private static long[] integers(Call call, Node x) {
    return Calls.known(x)
        .filter(value -> !value.type().dtype().isFloat())
        .orElseThrow(
            () ->
                call.unsupported(
                    "it is supported only on indices and masks that do not depend on the inputs",
                    "Rewrite the layer with slices, or with an embedding"))
        .longs();
  }
}
