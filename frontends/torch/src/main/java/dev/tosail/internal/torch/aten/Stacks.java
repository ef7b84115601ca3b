package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reverse;
import dev.tosail.ops.Tile;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** NumPy's names for joins, repeats and flips. */
final class Stacks {
  private Stacks() {}

  static void addTo(Catalog aten) {
    aten.add("vstack row_stack", call -> join(call, 0));
    aten.add(
        "hstack column_stack", call -> join(call, Math.min(1, Calls.resultShape(call).rank() - 1)));
    aten.add("dstack", call -> join(call, 2));
    aten.addSeveral("meshgrid", Stacks::grids);
    aten.addSeveral(
        "broadcast_tensors",
        call ->
            call.tensors("tensors").stream()
                .map(x -> Formulas.broadcast(call.builder(), x, Calls.resultShape(call)))
                .toList());
    aten.add("flipud", call -> Term.of(call, "self").then(new Reverse(0)).node());
    aten.add("fliplr", call -> Term.of(call, "self").then(new Reverse(1)).node());
    aten.add("rot90", Stacks::rotate);
    aten.add("repeat_interleave.self_int repeat_interleave.self_Tensor", Stacks::interleave);
    aten.add(
        "repeat_interleave.Tensor",
        call ->
            Calls.promoted(
                call,
                Term.integers(call.builder(), repeated(call, call.tensor("repeats").shape().size()))
                    .node()));
    aten.limit("`repeat_interleave` by computed counts");
    aten.add("channel_shuffle native_channel_shuffle", Stacks::shuffleChannels);
    aten.add("kron", Stacks::kronecker);
  }

  /** Each part has the result's sizes on all other axes, whatever its own rank. */
  private static Node join(Call call, int axis) {
    Builder b = call.builder();
    Shape slab = Calls.resultShape(call).with(axis, 1);
    List<Node> parts =
        call.tensors("tensors").stream()
            .filter(part -> part.shape().size() > 0)
            .map(
                part ->
                    Formulas.reshape(
                        b,
                        Calls.promoted(call, part),
                        slab.with(
                            axis,
                            part.shape().size()
                                / Calls.positive(slab.size(), "the size of a slice"))))
            .toList();
    return parts.isEmpty() ? Factories.filled(call, 0) : Formulas.concat(b, parts, axis);
  }

  private static List<Node> grids(Call call) {
    Builder b = call.builder();
    List<Node> lines = call.tensors("tensors");
    Shape shape = Calls.resultShape(call);
    boolean swapped = call.text("indexing").equals(Optional.of("xy")) && lines.size() > 1;
    List<Node> grids = new ArrayList<>();
    for (int i = 0; i < lines.size(); i++) {
      int axis = swapped && i < 2 ? 1 - i : i;
      Shape along = Shape.ones(shape.rank()).with(axis, shape.dim(axis));
      grids.add(Formulas.broadcast(b, Formulas.reshape(b, lines.get(i), along), shape));
    }
    return grids;
  }

  private static Node rotate(Call call) {
    Term x = Term.of(call, "self");
    int rank = x.shape().rank();
    List<Long> plane = call.integers("dims").orElse(List.of(0L, 1L));
    checkArgument(plane.size() == 2 && rank >= 2, "%s is no plane of %s", plane, x.shape());
    int from = Calls.axis(plane.get(0), rank);
    int to = Calls.axis(plane.get(1), rank);
    int turns = Math.floorMod(call.integer("k").orElse(1), 4);
    x = turns == 1 || turns == 2 ? x.then(new Reverse(to)) : x;
    x = turns >= 2 ? x.then(new Reverse(from)) : x;
    List<Integer> axes = new ArrayList<>(Permutation.identity(rank).axes());
    Collections.swap(axes, from, turns % 2 == 1 ? to : from);
    return Formulas.transpose(x.b(), x.node(), new Permutation(axes));
  }

  private static Node interleave(Call call) {
    call.ignore("output_size");
    Term given = Term.of(call, "self");
    Term x = call.integer("dim").isEmpty() ? given.reshape(given.shape().size()) : given;
    Shape shape = x.shape();
    int axis = Calls.dim(call, shape.rank());
    if (call.tensor("repeats").shape().size() > 1) {
      return Pixels.pick(x.b(), x.node(), axis, repeated(call, shape.dim(axis)));
    }
    int times = Calls.resultShape(call).size() / Math.max(shape.size(), 1);
    Term rows = x.reshape(shape.size(0, axis + 1), 1, shape.size(axis + 1, shape.rank()));
    return Calls.shaped(call, rows.then(new Tile(List.of(1, times, 1))).node());
  }

  /** Each index as often as its count says. */
  private static IntStream repeated(Call call, int size) {
    call.ignore("output_size");
    int[] counts =
        Calls.known(call.tensor("repeats"))
            .orElseThrow(
                () -> call.unsupported("its counts are computed at run time", "Make them constant"))
            .borrowInts();
    checkArgument(
        counts.length == size
            && IntStream.of(counts).asLongStream().sum()
                <= Math.max(Calls.resultShape(call).size(), 1 << 16),
        "its counts do not fit its shapes");
    return IntStream.range(0, size).flatMap(i -> IntStream.generate(() -> i).limit(counts[i]));
  }

  private static Node shuffleChannels(Call call) {
    Term x = Term.of(call, "self");
    Shape shape = x.shape();
    int groups = Calls.positive(Calls.integer(call, "groups"), "the number of groups");
    Term grouped =
        x.reshape(shape.dim(0), groups, shape.dim(1) / groups, shape.size(2, shape.rank()));
    return Calls.shaped(call, grouped.transpose(0, 2, 1, 3).node());
  }

  /** Each axis of one operand goes in front of that of the other. Those of size 1 are left out. */
  private static Node kronecker(Call call) {
    int rank = Calls.resultShape(call).rank();
    Term x = Term.of(call, "self");
    Term y = Term.of(call, "other");
    Shape outer = Formulas.withRank(x.b(), x.node(), rank).shape();
    Shape inner = Formulas.withRank(x.b(), y.node(), rank).shape();
    return Calls.shaped(
        call,
        x.reshape(outer.dims().stream().flatMapToInt(size -> IntStream.of(size, 1)).toArray())
            .times(
                y.reshape(
                    inner.dims().stream().flatMapToInt(size -> IntStream.of(1, size)).toArray()))
            .node());
  }
}
