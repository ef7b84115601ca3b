package dev.tosail.internal.torch.aten;

import com.google.common.primitives.Ints;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Formulas;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Writes under a mask. They become choices, so no size depends on how much of the mask is set. */
final class MaskedWrites {
  private MaskedWrites() {}

  static void addTo(Catalog aten) {
    aten.add("masked_scatter", MaskedWrites::scatter);
  }

  private static Node scatter(Call call) {
    Builder b = call.builder();
    Shape shape = Calls.resultShape(call);
    Node x = Formulas.broadcast(b, call.tensor("self"), shape);
    Term mask = new Term(b, Formulas.broadcast(b, call.tensor("mask"), shape)).truth();
    Node source = Formulas.reshape(b, call.tensor("source"), call.tensor("source").shape().size());
    if (source.shape().size() == 0) {
      return x;
    }
    Node spread = Formulas.reshape(b, spread(mask, source, 0), shape);
    return mask.select(new Term(b, spread), new Term(b, x)).node();
  }

  /** {@code x[mask] = values}, if a mask is the only index. */
  static Optional<Node> put(Term x, List<Optional<Node>> indices, Term values, boolean adds) {
    List<Node> given = indices.stream().flatMap(Optional::stream).toList();
    if (given.size() != 1 || !isMask(given.get(0))) {
      return Optional.empty();
    }
    Builder b = x.b();
    Shape shape = x.node().shape();
    Term mask = new Term(b, given.get(0)).truth();
    int start = indices.indexOf(Optional.of(given.get(0)));
    int end = start + mask.node().shape().rank();
    // In the values, one axis counts the places where the mask is set.
    Node rows = withRank(b, values.node(), shape.rank() - (end - start) + 1);
    boolean alike = rows.shape().dim(start) == 1;
    if (!alike && Calls.known(mask.node()).isPresent()) {
      return Optional.empty();
    }
    Shape places = alike ? Shape.ones(end - start) : mask.node().shape();
    Shape full = rows.shape().replace(start, start + 1, Ints.toArray(places.dims()));
    Term written = new Term(b, Formulas.reshape(b, alike ? rows : spread(mask, rows, start), full));
    Shape aligned =
        Shape.ones(shape.rank()).replace(start, end, Ints.toArray(mask.node().shape().dims()));
    return Optional.of(
        new Term(b, Formulas.reshape(b, mask.node(), aligned))
            .select(adds ? x.plus(written) : written, x)
            .node());
  }

  /** For each place of a mask, the row whose turn it is there. */
  private static Node spread(Term mask, Node rows, int axis) {
    Builder b = mask.b();
    int size = mask.node().shape().size();
    Term count = new Term(b, Formulas.reshape(b, mask.node(), size)).as(DType.INT32);
    for (int reach = 1; reach < size; reach *= 2) {
      Node earlier = Formulas.slice(b, count.node(), 0, 0, size - reach);
      count = count.plus(new Term(b, Formulas.pad(b, earlier, List.of(reach), List.of(0), 0)));
    }
    Term turn =
        count
            .then(Binary.MINIMUM, rows.shape().dim(axis))
            .then(Binary.MAXIMUM, 1)
            .then(Binary.SUBTRACT, 1);
    return Lookups.lookUp(rows, List.of(axis), turn, axis);
  }

  /** Indices in which each mask has become the coordinates of the places where it is set. */
  static List<Optional<Node>> asIndices(Call call, List<Optional<Node>> indices) {
    List<Optional<Node>> whole = new ArrayList<>();
    for (Optional<Node> index : indices) {
      if (index.isEmpty() || !isMask(index.get())) {
        whole.add(index);
        continue;
      }
      Tensor mask =
          Calls.known(index.get())
              .orElseThrow(
                  () ->
                      call.unsupported(
                          "a computed mask beside other indices is not supported",
                          "Use torch.where"));
      int[] bits = mask.borrowInts();
      int[] set = IntStream.range(0, bits.length).filter(i -> bits[i] != 0).toArray();
      for (int axis = 0; axis < mask.shape().rank(); axis++) {
        int stride = mask.shape().strides()[axis];
        int size = mask.shape().dim(axis);
        int[] coordinates = IntStream.of(set).map(i -> i / stride % size).toArray();
        TensorType type = TensorType.of(DType.INT32, set.length);
        whole.add(Optional.of(call.builder().constant(Tensor.ofInts(type, coordinates))));
      }
    }
    return whole;
  }

  /** PyTorch reads booleans and bytes as a mask. */
  private static boolean isMask(Node index) {
    return index.type().dtype().min() == 0;
  }

  /** Values repeated to fill the shape that they are written to. */
  static Node fitted(Builder b, Node values, Shape shape) {
    return Formulas.broadcast(b, withRank(b, values, shape.rank()), shape);
  }

  /** Values that are written may have further leading axes of size 1. */
  private static Node withRank(Builder b, Node values, int rank) {
    int surplus = Math.max(0, values.shape().rank() - rank);
    return Formulas.withRank(
        b, Formulas.reshape(b, values, values.shape().replace(0, surplus)), rank);
  }
}
