package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Operators whose results may share memory with their first argument. */
final class Views {
  private Views() {}

  static void addTo(Catalog aten) {
    aten.addView(
        "view _unsafe_view reshape view_as reshape_as flatten unflatten ravel squeeze unsqueeze"
            + " atleast_1d.default atleast_2d.default atleast_3d.default",
        Views::reshape);
    aten.addView(
        "alias detach lift_fresh contiguous to type_as positive real conj resolve_conj resolve_neg",
        Views::convert);
    aten.addView("as_strided", Views::restride);
    aten.limit("`as_strided` of a slice or an expansion, unless it moves no element");
    aten.add("clone _to_copy", Views::convert);
    aten.in("prims")
        .add(
            "copy_strided",
            call -> {
              call.ignore("stride");
              return call.tensor("a");
            });
    aten.in("dim_order_ops").add("_to_dim_order_copy _clone_dim_order", Views::convert);
    aten.addView("expand expand_as broadcast_to", Views::expand);

    aten.addView("permute", Views::permute);
    aten.addView(
        "transpose swapdims",
        call -> swap(call, Calls.integer(call, "dim0"), Calls.integer(call, "dim1")));
    aten.addView(
        "swapaxes", call -> swap(call, Calls.integer(call, "axis0"), Calls.integer(call, "axis1")));
    aten.addView("t mT mH matrix_H adjoint", call -> swap(call, -2, -1));
    aten.addView("numpy_T", Views::reverseAxes);
    aten.addView("movedim moveaxis", Views::move);

    aten.addView("slice", call -> slice(call, call.tensor("self"), Calls.resultShape(call)));
    aten.addView("narrow", Views::narrow);
    aten.addView("select", call -> Calls.shaped(call, select(call, call.tensor("self"))));
    aten.addViews(
        "split split_with_sizes chunk unsafe_split unsafe_split_with_sizes unsafe_chunk"
            + " tensor_split.sections unbind",
        Views::split);
    aten.addViews(
        "tensor_split.indices",
        call -> cut(call, Calls.dim(call, call.tensor("self").shape().rank())));
    aten.addViews("vsplit", call -> cut(call, 0));
    aten.addViews("hsplit", call -> cut(call, Math.min(1, call.tensor("self").shape().rank() - 1)));
    aten.addViews("dsplit", call -> cut(call, 2));
  }

  private static Node reshape(Call call) {
    call.ignore("size", "sizes", "shape", "other", "dim", "start_dim", "end_dim");
    return Calls.shaped(call, call.tensor("self"));
  }

  /** Only the element kind matters to the values. */
  private static Node convert(Call call) {
    call.ignore(
        "dtype",
        "other",
        "layout",
        "device",
        "pin_memory",
        "non_blocking",
        "copy",
        "memory_format",
        "dim_order");
    return Calls.promoted(call, "self");
  }

  /** A decomposed global pool restates the strides of its axes of size 1, which moves nothing. */
  private static Node restride(Call call) {
    call.ignore("size");
    Node x = call.tensor("self");
    List<Long> before = call.strides("self");
    List<Long> after = call.integers("stride").orElse(List.of());
    checkArgument(
        after.size() == Calls.resultShape(call).rank(),
        "the strides %s do not fit its result",
        after);
    if (!x.shape().equals(Calls.resultShape(call))
        || IntStream.range(0, x.shape().rank())
            .anyMatch(
                axis -> x.shape().dim(axis) > 1 && !before.get(axis).equals(after.get(axis)))) {
      return Rearrangements.stridedCopy(call);
    }
    return x;
  }

  private static Node expand(Call call) {
    call.ignore("size", "other", "implicit");
    return Formulas.broadcast(call.builder(), call.tensor("self"), Calls.resultShape(call));
  }

  private static Node permute(Call call) {
    Node x = call.tensor("self");
    return Formulas.transpose(call.builder(), x, new Permutation(axes(call, "dims", x)));
  }

  private static Node swap(Call call, long first, long second) {
    Node x = call.tensor("self");
    int rank = x.shape().rank();
    List<Integer> axes = new ArrayList<>(Permutation.identity(rank).axes());
    if (rank > 1) {
      Collections.swap(axes, Calls.axis(first, rank), Calls.axis(second, rank));
    }
    return Formulas.transpose(call.builder(), x, new Permutation(axes));
  }

  private static Node reverseAxes(Call call) {
    Node x = call.tensor("self");
    return Formulas.transpose(
        call.builder(),
        x,
        new Permutation(Lists.reverse(Permutation.identity(x.shape().rank()).axes())));
  }

  private static Node move(Call call) {
    Node x = call.tensor("self");
    List<Integer> sources = axes(call, "source", x);
    List<Integer> destinations = axes(call, "destination", x);
    checkArgument(
        sources.size() == destinations.size() && Set.copyOf(destinations).size() == sources.size(),
        "the axes %s cannot move to %s",
        sources,
        destinations);
    List<Integer> all = Permutation.identity(x.shape().rank()).axes();
    Iterator<Integer> others = all.stream().filter(axis -> !sources.contains(axis)).iterator();
    List<Integer> order = new ArrayList<>();
    for (int position : all) {
      int moved = destinations.indexOf(position);
      order.add(moved < 0 ? others.next() : sources.get(moved));
    }
    return Formulas.transpose(call.builder(), x, new Permutation(order));
  }

  static List<Integer> axes(Call call, String name, Node x) {
    return Calls.integers(call, name).stream()
        .map(axis -> Calls.axis(axis, x.shape().rank()))
        .toList();
  }

  /** The elements that a call's dim, start and step pick. Their shape tells where they end. */
  static Node slice(Call call, Node x, Shape picked) {
    call.ignore("end");
    int axis = Calls.dim(call, x.shape().rank());
    int start = position(call.integer("start").orElse(0), x.shape().dim(axis));
    int step = Ints.saturatedCast(call.integer("step").orElse(1));
    return everyNth(call.builder(), x, axis, start, picked.dim(axis), step);
  }

  /** Evenly spaced elements of an axis. */
  static Node everyNth(Builder b, Node x, int axis, int start, int count, int step) {
    int size = x.shape().dim(axis);
    if (step == 1 || count <= 1) {
      return Formulas.slice(b, x, axis, start, count);
    }

    // Fold a stretch into rows of one step, and take a column. Pad only if no stretch is that long.
    int length = count * step;
    int first = Math.max(0, Math.min(start, size - length));
    List<Integer> none = Collections.nCopies(x.shape().rank(), 0);
    List<Integer> after = new ArrayList<>(none);
    after.set(axis, Math.max(0, length - size));
    Node stretch = Formulas.slice(b, Formulas.pad(b, x, none, after, 0), axis, first, length);
    Node rows = Formulas.reshape(b, stretch, x.shape().replace(axis, axis + 1, count, step));
    return Formulas.reshape(
        b, Formulas.slice(b, rows, axis + 1, start - first, 1), x.shape().with(axis, count));
  }

  /** The elements that a call's dim and index pick, with the axis kept. */
  static Node select(Call call, Node x) {
    int axis = Calls.dim(call, x.shape().rank());
    return Formulas.slice(
        call.builder(), x, axis, position(Calls.integer(call, "index"), x.shape().dim(axis)), 1);
  }

  private static Node narrow(Call call) {
    call.ignore("length");
    return slice(call, call.tensor("self"), Calls.resultShape(call));
  }

  /** Consecutive pieces, whose lengths the recorded shapes tell. Those of unbind lose the axis. */
  private static List<Node> split(Call call) {
    call.ignore("split_size", "split_sizes", "chunks", "sections");
    Builder b = call.builder();
    Node x = call.tensor("self");
    int axis = Calls.dim(call, x.shape().rank());
    List<Node> pieces = new ArrayList<>();
    int start = 0;
    for (TensorType piece : call.resultTypes()) {
      int length = piece.shape().rank() < x.shape().rank() ? 1 : piece.shape().dim(axis);
      pieces.add(Formulas.reshape(b, Formulas.slice(b, x, axis, start, length), piece.shape()));
      start += length;
    }
    return pieces;
  }

  /** Pieces that start at given indices, which need not rise, or else equal ones. */
  private static List<Node> cut(Call call, int axis) {
    call.ignore("sections");
    Node x = call.tensor("self");
    Optional<List<Long>> starts = call.integers("indices");
    List<Node> pieces = new ArrayList<>();
    for (TensorType piece : call.resultTypes()) {
      int i = pieces.size();
      int length = piece.shape().dim(axis);
      long start =
          i == 0
              ? 0
              : starts.map(given -> Calls.choice(given, i - 1, "index")).orElse((long) i * length);
      pieces.add(
          Formulas.slice(call.builder(), x, axis, position(start, x.shape().dim(axis)), length));
    }
    return pieces;
  }

  /** An index as Python reads it: from the end if negative, and never beyond either end. */
  private static int position(long index, int size) {
    return (int) Math.max(0, Math.min(index < 0 ? index + size : index, size));
  }
}
