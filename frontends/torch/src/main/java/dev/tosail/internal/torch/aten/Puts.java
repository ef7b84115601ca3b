package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Ints;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Op;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Put;
import dev.tosail.ops.PutSum;
import dev.tosail.ops.Slice;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Writes by index. Each form becomes a write of rows into a table, without any transpose. */
final class Puts {
  /** Constant indices become slices and a concat, unless they cut the table into more pieces. */
  private static final int MOST_PIECES = 64;

  /** What becomes of the elements that are written. */
  private enum Mode {
    /** They are replaced, and PyTorch leaves open what happens if an index comes twice. */
    REPLACE_DISTINCT,
    REPLACE,
    ADD
  }

  private Puts() {}

  static void addTo(Catalog aten) {
    aten.add("index_put _unsafe_index_put _index_put_impl", Puts::indexPut);
    aten.add("index_copy", call -> alongAxis(call, Term.of(call, "source"), Mode.REPLACE_DISTINCT));
    aten.add(
        "index_add",
        call ->
            alongAxis(
                call, Term.of(call, "source").times(call.number("alpha").orElse(1)), Mode.ADD));
    aten.add("index_fill", call -> alongAxis(call, Term.of(call, "value"), Mode.REPLACE));
    aten.add("scatter", call -> scatter(call, call.text("reduce").map(reduction(call))));
    aten.add("scatter_add", call -> scatter(call, Optional.of(Mode.ADD)));
    aten.add("scatter_reduce", Puts::scatterReduce);
    aten.add("max_unpool2d", call -> unpool(call, 2));
    aten.add("max_unpool3d", call -> unpool(call, 3));
    aten.limit("A scatter with another reduction than the sum");
    aten.limit("`index_put` with a computed mask beside other indices");
  }

  private static Function<String, Mode> reduction(Call call) {
    return name -> {
      if (!name.equals("add") && !name.equals("sum")) {
        throw call.unsupported(
            "the reduction '" + name + "' is not supported", "Scatter with a sum, or without one");
      }
      return Mode.ADD;
    };
  }

  private static Node indexPut(Call call) {
    call.ignore("unsafe");
    Term x = Term.of(call, "self");
    Term values = Term.of(call, "values");
    boolean adds = call.flag("accumulate").orElse(false);
    List<Optional<Node>> indices = call.optionalTensors("indices");
    Mode mode =
        adds ? Mode.ADD : values.node().shape().size() == 1 ? Mode.REPLACE : Mode.REPLACE_DISTINCT;
    return MaskedWrites.put(x, indices, values, adds)
        .orElseGet(() -> put(x, MaskedWrites.asIndices(call, indices), values, mode));
  }

  private static Node put(Term x, List<Optional<Node>> indices, Term values, Mode mode) {
    SortedMap<Integer, Term> byAxis = new TreeMap<>();
    for (int axis = 0; axis < indices.size(); axis++) {
      if (indices.get(axis).isPresent()) {
        Term index = new Term(x.b(), indices.get(axis).get());
        byAxis.put(axis, Lookups.fromFront(index, x.node().shape().dim(axis)));
      }
    }
    return put(x, byAxis, values, mode);
  }

  private static Node alongAxis(Call call, Term values, Mode mode) {
    Builder b = call.builder();
    Node x = Lookups.atLeastVector(b, call.tensor("self"));
    int axis = Calls.dim(call, x.shape().rank());
    Term given = new Term(b, Lookups.atLeastVector(b, call.tensor("index")));
    // Only index_fill, which is the one to allow repeats, takes negative indices.
    Term index =
        mode == Mode.REPLACE
            ? Lookups.fromFront(given, x.shape().dim(axis))
            : given.as(DType.INT32);
    return Calls.shaped(
        call, put(new Term(b, x), new TreeMap<>(Map.of(axis, index)), values, mode));
  }

  /**
   * The axes before the indexed ones form the table's batch, and those after them its rows. If
   * other axes lie between the indexed ones, PyTorch puts the indices' axes first in the values,
   * and then all axes up to the last indexed one count towards the row's number.
   */
  private static Node put(Term x, SortedMap<Integer, Term> indices, Term values, Mode mode) {
    Builder b = x.b();
    Shape shape = x.node().shape();
    checkArgument(!indices.isEmpty(), "it has no index");
    int end = indices.lastKey() + 1;
    int start = end - indices.firstKey() == indices.size() ? indices.firstKey() : 0;
    int[] strides = shape.replace(end, shape.rank()).strides();
    Node picked =
        indices.entrySet().stream()
            .map(index -> index.getValue().times(strides[index.getKey()]))
            .reduce(Term::plus)
            .orElseThrow()
            .node();
    Term rows = new Term(b, picked);
    int[] spanned = IntStream.range(start, end).filter(a -> !indices.containsKey(a)).toArray();
    if (spanned.length > 0) {
      Tensor offsets =
          Lookups.positions(
              Shape.of(IntStream.of(spanned).map(shape::dim).toArray()),
              0,
              IntStream.of(spanned).map(axis -> strides[axis]).toArray());
      int rank = picked.shape().rank();
      Shape widened =
          picked.shape().replace(rank, rank, Ints.toArray(Shape.ones(spanned.length).dims()));
      rows =
          new Term(b, Formulas.reshape(b, picked, widened)).plus(new Term(b, b.constant(offsets)));
    }
    Shape written = shape.replace(start, end, Ints.toArray(rows.node().shape().dims()));
    Shape table =
        Shape.of(shape.size(0, start), shape.size(start, end), shape.size(end, shape.rank()));
    return write(x, table, rows.node(), MaskedWrites.fitted(b, values.node(), written), mode);
  }

  private static Node scatterReduce(Call call) {
    Optional<Mode> mode = call.text("reduce").map(reduction(call));
    if (call.flag("include_self").orElse(true)) {
      return scatter(call, mode);
    }
    Term x = Term.of(call, "self");
    Term cleared = new Term(x.b(), scatter(call, x, x.number(0).node(), Mode.REPLACE));
    return scatter(call, cleared, source(call), Mode.ADD);
  }

  private static Node scatter(Call call, Optional<Mode> mode) {
    return scatter(call, Term.of(call, "self"), source(call), mode.orElse(Mode.REPLACE));
  }

  /** A number, or the corner of a tensor that the indices cover. */
  /** Scatters into planes of zeros. Windows that overlap may name one place twice. */
  private static Node unpool(Call call, int axes) {
    call.ignore("output_size", "stride", "padding");
    Builder b = call.builder();
    Shape result = Calls.resultShape(call);
    int planes = Calls.positive(result.size(0, result.rank() - axes), "the number of planes");
    Term indices = Term.given(call, "indices").as(DType.INT32);
    Term starts =
        Term.integers(b, IntStream.range(0, planes).map(i -> i * (result.size() / planes)));
    Term rows =
        indices.reshape(planes, indices.shape().size() / planes).plus(starts.reshape(planes, 1));
    return write(
        new Term(b, Factories.filled(call, 0)),
        Shape.of(1, result.size(), 1),
        rows.node(),
        call.tensor("self"),
        Mode.REPLACE);
  }

  private static Node source(Call call) {
    if (call.optionalTensor("src").isEmpty()) {
      return Calls.promoted(call, "value");
    }
    Node source = Calls.promoted(call, "src");
    Shape covered = call.tensor("index").shape();
    return source.shape().rank() != covered.rank() || source.shape().equals(covered)
        ? source
        : call.builder().add(new Slice(Collections.nCopies(covered.rank(), 0), covered), source);
  }

  /** Each element is a row of its own. */
  private static Node scatter(Call call, Term x, Node values, Mode mode) {
    Builder b = x.b();
    Node rows = Lookups.elements(call, Lookups.atLeastVector(b, x.node()).shape()).node();
    Shape table = Shape.of(1, x.node().shape().size(), 1);
    return write(x, table, rows, Formulas.broadcast(b, values, rows.shape()), mode);
  }

  private static Node write(Term x, Shape shape, Node rows, Node values, Mode mode) {
    Builder b = x.b();
    if (values.shape().size() == 0) {
      return x.node();
    }
    int count = rows.shape().size();
    Node table = Formulas.reshape(b, x.node(), shape);
    Node indices = Formulas.reshape(b, rows, count);
    Node updates = Formulas.reshape(b, values, shape.with(1, count));
    Op op = mode == Mode.ADD ? new PutSum() : new Put(mode == Mode.REPLACE_DISTINCT);
    Node result =
        Calls.known(indices)
            .flatMap(
                known ->
                    mode == Mode.ADD
                        ? OverlapAdd.of(b, table, known.borrowInts(), updates)
                        : spliced(b, table, known.borrowInts(), updates))
            .orElseGet(() -> b.add(op, table, indices, updates));
    return Formulas.reshape(b, result, x.node().shape());
  }

  /** Stretches of the table and of the updates in turn. */
  private static Optional<Node> spliced(Builder b, Node table, int[] indices, Node updates) {
    int size = table.shape().dim(1);
    // The updates are numbered after the table's rows, with a gap that no stretch crosses.
    int firstUpdate = size + 1;
    int[] sources = IntStream.range(0, size).toArray();
    for (int i = 0; i < indices.length; i++) {
      checkArgument(indices[i] >= 0 && indices[i] < size, "an index is out of range");
      sources[indices[i]] = firstUpdate + i;
    }
    List<Node> pieces = new ArrayList<>();
    for (int start = 0, end = 1; start < size && pieces.size() <= MOST_PIECES; end++) {
      if (end == size || sources[end] != sources[end - 1] + 1) {
        pieces.add(
            sources[start] < firstUpdate
                ? Formulas.slice(b, table, 1, start, end - start)
                : Formulas.slice(b, updates, 1, sources[start] - firstUpdate, end - start));
        start = end;
      }
    }
    return pieces.size() > MOST_PIECES
        ? Optional.empty()
        : Optional.of(Formulas.concat(b, pieces, 1));
  }
}
