package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Gather;
import dev.tosail.spi.Call;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Indexing by computed values. Each form becomes a lookup of rows in a matrix. */
final class Lookups {
  private Lookups() {}

  static void addTo(Catalog aten) {
    aten.add("index.Tensor _unsafe_index.Tensor", Lookups::index);
    aten.add("index_select", Lookups::indexSelect);
    aten.add("gather", Lookups::gather);
    aten.add("take", call -> take(call, "index"));
    aten.add("take_along_dim", Lookups::takeAlong);
    aten.limit("`index` by a mask");
  }

  /** From the flattened tensor. */
  private static Node take(Call call, String indices) {
    Term x = Term.of(call, "self");
    int size = x.shape().size();
    return Calls.shaped(
        call,
        lookUp(x.reshape(size).node(), List.of(0), fromFront(Term.given(call, indices), size), 0));
  }

  /** A gather whose tensor and indices broadcast. */
  private static Node takeAlong(Call call) {
    if (call.integer("dim").isEmpty()) {
      return take(call, "indices");
    }
    Node x = call.tensor("self");
    int axis = Calls.dim(call, x.shape().rank());
    int[] strides = atLeastVector(call.builder(), x).shape().strides();
    Term rows = fromFront(Term.given(call, "indices"), x.shape().dim(axis)).times(strides[axis]);
    Term offsets =
        new Term(rows.b(), rows.b().constant(positions(x.shape().with(axis, 1), 0, strides)));
    return Calls.shaped(
        call, lookUp(x, Permutation.identity(strides.length).axes(), rows.plus(offsets), 0));
  }

  private static Node indexSelect(Call call) {
    Builder b = call.builder();
    Node x = atLeastVector(b, call.tensor("self"));
    int axis = Calls.dim(call, x.shape().rank());
    Node indices = call.tensor("index");
    return Calls.known(indices).isPresent()
        ? Indexing.pick(call, axis, indices)
        : Calls.shaped(call, lookUp(x, List.of(axis), new Term(b, indices).as(DType.INT32), axis));
  }

  private static Node index(Call call) {
    Builder b = call.builder();
    List<Optional<Node>> indices = call.optionalTensors("indices");
    List<Integer> axes =
        IntStream.range(0, indices.size())
            .filter(axis -> indices.get(axis).isPresent())
            .boxed()
            .toList();
    List<Node> given = indices.stream().flatMap(Optional::stream).toList();
    // PyTorch reads booleans and bytes as a mask.
    checkArgument(!given.isEmpty(), "it has no index");
    if (given.stream().anyMatch(index -> index.type().dtype().min() == 0)) {
      throw call.unsupported(
          "indexing by a mask is not supported", "Use torch.where, or index by integers");
    }
    if (given.size() == 1 && Calls.known(given.get(0)).isPresent()) {
      return Indexing.pick(call, axes.get(0), given.get(0));
    }
    Node x = call.tensor("self");
    Term row = fromFront(new Term(b, given.get(0)), x.shape().dim(axes.get(0)));
    for (int i = 1; i < axes.size(); i++) {
      int size = x.shape().dim(axes.get(i));
      row = row.times(size).plus(fromFront(new Term(b, given.get(i)), size));
    }
    // The indices' axes take the place of the indexed ones if those are neighbours, and else lead.
    boolean neighbours = axes.get(axes.size() - 1) - axes.get(0) == axes.size() - 1;
    return Calls.shaped(call, lookUp(x, axes, row, neighbours ? axes.get(0) : 0));
  }

  /** A negative index counts from the end. */
  static Term fromFront(Term given, int size) {
    Term index = given.as(DType.INT32);
    return index.minus(index.then(Binary.MINIMUM, 0).then(Binary.MAXIMUM, -1).times(size));
  }

  /** Each element is a row of its own. */
  private static Node gather(Call call) {
    call.ignore("sparse_grad");
    Builder b = call.builder();
    Node x = atLeastVector(b, call.tensor("self"));
    List<Integer> axes = Permutation.identity(x.shape().rank()).axes();
    return Calls.shaped(call, lookUp(x, axes, elements(call, x.shape()), 0));
  }

  /** The row-major positions in a shape that a gather reads, or a scatter writes. */
  static Term elements(Call call, Shape shape) {
    Builder b = call.builder();
    Term index = new Term(b, atLeastVector(b, call.tensor("index"))).as(DType.INT32);
    int axis = Calls.dim(call, shape.rank());
    int[] strides = shape.strides();
    int step = strides[axis];
    strides[axis] = 0;
    Term offsets =
        new Term(b, b.constant(positions(index.node().shape().with(axis, 1), 0, strides)));
    return index.times(step).plus(offsets);
  }

  /** For each element of a shape, {@code offset + sum(index[axis] * strides[axis])}. */
  static Tensor positions(Shape shape, int offset, int[] strides) {
    checkArgument(
        strides.length >= shape.rank(), "%s strides do not fit %s", strides.length, shape);
    int[] own = shape.strides();
    return Tensor.ofInts(
        TensorType.of(DType.INT32, shape),
        IntStream.range(0, shape.size())
            .map(
                i ->
                    offset
                        + IntStream.range(0, own.length)
                            .map(axis -> i / own[axis] % shape.dim(axis) * strides[axis])
                            .sum())
            .toArray());
  }

  /**
   * Picks by row-major positions within some axes. The picks form one axis, which goes to a place
   * among the remaining ones: the front, or that of the axes if they are neighbours.
   */
  static Node lookUp(Node x, List<Integer> axes, Term rows, int place) {
    Builder b = rows.b();
    int rank = x.shape().rank();
    int count = rows.node().shape().size();
    Node indices = Formulas.reshape(b, rows.node(), count);
    if (x.shape().size(0, place) > 1) {
      int end = place + axes.size();
      Shape three =
          Shape.of(x.shape().size(0, place), x.shape().size(place, end), x.shape().size(end, rank));
      return b.add(new Pick(), Formulas.reshape(b, x, three), indices);
    }
    Permutation order =
        new Permutation(
            Stream.concat(axes.stream(), IntStream.range(0, rank).boxed()).distinct().toList());
    Node moved = Formulas.transpose(b, x, order);
    Shape shape = moved.shape();
    Node table =
        Formulas.reshape(b, moved, shape.size(0, axes.size()), shape.size(axes.size(), rank));
    return b.add(new Gather(), table, indices);
  }

  static Node atLeastVector(Builder b, Node x) {
    return Formulas.withRank(b, x, Math.max(1, x.shape().rank()));
  }
}
