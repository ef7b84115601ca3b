package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Ints;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Movement;
import dev.tosail.ops.Reshape;
import dev.tosail.ops.Tile;
import dev.tosail.ops.Transpose;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;

/** Movements that are formulas over slices, reshapes and transposes. */
final class Rearrangements {
  private Rearrangements() {}

  static void addTo(Catalog aten) {
    aten.add("roll", Rearrangements::roll);
    aten.add("fft_fftshift", call -> swapHalves(call, 0));
    aten.add("fft_ifftshift", call -> swapHalves(call, 1));
    aten.add("tile", Rearrangements::tile);
    aten.add("pixel_shuffle", Rearrangements::shuffle);
    aten.add("pixel_unshuffle", Rearrangements::unshuffle);
    aten.add("as_strided_copy", Rearrangements::stridedCopy);
    aten.addView("unfold", Rearrangements::unfold);
  }

  /** Without axes, it rolls the flattened tensor. */
  private static Node roll(Call call) {
    Builder b = call.builder();
    Node x = call.tensor("self");
    List<Integer> shifts = Calls.integers(call, "shifts");
    List<Long> axes = call.integers("dims").orElse(List.of());
    checkArgument(
        shifts.size() == Math.max(axes.size(), 1),
        "the shifts %s do not fit the axes %s",
        shifts,
        axes);
    if (axes.isEmpty()) {
      x = Formulas.reshape(b, x, x.shape().size());
    }
    for (int i = 0; i < shifts.size() && x.shape().size() > 0; i++) {
      int axis = axes.isEmpty() ? 0 : Calls.axis(axes.get(i), x.shape().rank());
      x = roll(b, x, axis, shifts.get(i));
    }
    return Calls.shaped(call, x);
  }

  private static Node roll(Builder b, Node x, int axis, int shift) {
    int size = x.shape().dim(axis);
    return along(b, x, axis, IntStream.range(0, size).map(i -> Math.floorMod(i - shift, size)));
  }

  /**
   * @param odd 1 if the shift is the larger half of an odd size
   */
  private static Node swapHalves(Call call, int odd) {
    Node x = call.tensor("self");
    List<Integer> all = Permutation.identity(x.shape().rank()).axes();
    for (int axis : call.integers("dim").isPresent() ? Views.axes(call, "dim", x) : all) {
      x = roll(call.builder(), x, axis, (x.shape().dim(axis) + odd) / 2);
    }
    return x;
  }

  private static Node tile(Call call) {
    int rank = Calls.resultShape(call).rank();
    List<Integer> given = Calls.integers(call, "dims");
    List<Integer> multiples = new ArrayList<>(Collections.nCopies(rank - given.size(), 1));
    multiples.addAll(given);
    return call.builder()
        .add(new Tile(multiples), Formulas.withRank(call.builder(), call.tensor("self"), rank));
  }

  private static Node shuffle(Call call) {
    int factor = Ints.checkedCast(Calls.integer(call, "upscale_factor"));
    Shape in = call.tensor("self").shape();
    Shape blocks =
        Shape.of(
            Calls.resultShape(call).size(0, in.rank() - 2), factor, factor, in.dim(-2), in.dim(-1));
    return regroup(call, blocks, Permutation.of(0, 3, 1, 4, 2));
  }

  private static Node unshuffle(Call call) {
    int factor = Ints.checkedCast(Calls.integer(call, "downscale_factor"));
    Shape out = Calls.resultShape(call);
    Shape blocks =
        Shape.of(
            call.tensor("self").shape().size(0, out.rank() - 2),
            out.dim(-2),
            factor,
            out.dim(-1),
            factor);
    return regroup(call, blocks, Permutation.of(0, 2, 4, 1, 3));
  }

  private static Node regroup(Call call, Shape blocks, Permutation order) {
    Builder b = call.builder();
    return Calls.shaped(
        call, Formulas.transpose(b, Formulas.reshape(b, call.tensor("self"), blocks), order));
  }

  private static Node unfold(Call call) {
    Builder b = call.builder();
    Node x = call.tensor("self");
    int rank = x.shape().rank();
    int axis = Calls.axis(Calls.integer(call, "dimension"), rank);
    int size = Ints.checkedCast(Calls.integer(call, "size"));
    int step = Ints.checkedCast(Calls.integer(call, "step"));
    if (rank == 0) {
      return Calls.shaped(call, x);
    }
    int count = Calls.resultShape(call).dim(axis);
    checkArgument(
        size == Calls.resultShape(call).dim(-1), "its windows have not the size %s", size);
    Node joined =
        along(b, x, axis, IntStream.range(0, count * size).map(i -> i / size * step + i % size));
    Node windows = Formulas.reshape(b, joined, x.shape().replace(axis, axis + 1, count, size));
    return Formulas.transpose(b, windows, Permutation.moving(rank + 1, axis + 1, rank));
  }

  /** The strides count in memory, which is known only for a tensor that fills all of its own. */
  static Node stridedCopy(Call call) {
    call.ignore("size");
    Builder b = call.builder();
    Node given = call.tensor("self");
    List<Long> strides = call.strides("self");
    Permutation inMemory =
        new Permutation(
            IntStream.range(0, strides.size())
                .boxed()
                .sorted(Comparator.comparingLong(axis -> -strides.get(axis)))
                .toList());
    Node x = Formulas.transpose(b, given, inMemory);
    int[] dense = x.shape().strides();
    List<Long> recorded = inMemory.apply(strides);
    OptionalLong offset = call.integer("storage_offset");
    if (IntStream.range(0, dense.length)
            .anyMatch(axis -> x.shape().dim(axis) > 1 && recorded.get(axis) != dense[axis])
        || (offset.isPresent() && mayStartLater(given))) {
      throw call.unsupported(
          "strides into the memory of a view are not supported", "Use slices, permute and reshape");
    }
    Tensor positions =
        Lookups.positions(
            Calls.resultShape(call),
            Ints.checkedCast(offset.orElse(0)),
            Ints.toArray(Calls.integers(call, "stride")));
    return Calls.shaped(
        call,
        along(
            b, Formulas.reshape(b, x, x.shape().size()), 0, IntStream.of(positions.borrowInts())));
  }

  /** Whether a tensor may be a view that begins somewhere within its memory. */
  private static boolean mayStartLater(Node x) {
    Node source = x;
    while (source.op() instanceof Reshape || source.op() instanceof Transpose) {
      source = source.input(0);
    }
    return source.op() instanceof Movement;
  }

  private static Node along(Builder b, Node x, int axis, IntStream indices) {
    return Formulas.concat(b, Indexing.stretches(b, x, axis, indices), axis);
  }
}
