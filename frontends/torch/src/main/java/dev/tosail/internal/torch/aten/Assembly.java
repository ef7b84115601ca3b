package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.torch.Scatter;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Pad;
import dev.tosail.ops.Reverse;
import dev.tosail.ops.Tile;
import dev.tosail.spi.Call;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntBinaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Operators that put a new tensor together from the elements of others. */
final class Assembly {
  private Assembly() {}

  static void addTo(Catalog aten) {
    aten.add("cat concat concatenate", Assembly::concat);
    aten.add("stack", Assembly::stack);
    aten.add("repeat", Assembly::repeat);
    aten.add("flip", Assembly::flip);
    aten.add("copy", Assembly::copy);
    aten.add(
        "slice_scatter",
        call -> scatter(call, whole -> Views.slice(call, whole, call.tensor("src").shape())));
    aten.add("select_scatter", call -> scatter(call, whole -> Views.select(call, whole)));

    aten.add("pad", call -> pad(call, "pad", call.text("mode").orElse("constant")));
    aten.add("constant_pad_nd", call -> pad(call, "pad", "constant"));
    aten.add(
        "reflection_pad1d reflection_pad2d reflection_pad3d",
        call -> pad(call, "padding", "reflect"));
    aten.add(
        "replication_pad1d replication_pad2d replication_pad3d",
        call -> pad(call, "padding", "replicate"));
  }

  /** Empty parts are dropped, since PyTorch lets them have another rank. */
  private static Node concat(Call call) {
    int axis = Calls.dim(call, Calls.resultShape(call).rank());
    List<Node> parts =
        call.tensors("tensors").stream()
            .filter(part -> part.shape().size() > 0)
            .map(part -> Calls.promoted(call, part))
            .toList();
    return parts.isEmpty()
        ? Factories.filled(call, 0)
        : Formulas.concat(call.builder(), parts, axis);
  }

  private static Node stack(Call call) {
    Builder b = call.builder();
    Shape result = Calls.resultShape(call);
    int axis = Calls.dim(call, result.rank());
    return Formulas.concat(
        b,
        call.tensors("tensors").stream()
            .map(part -> Formulas.reshape(b, Calls.promoted(call, part), result.with(axis, 1)))
            .toList(),
        axis);
  }

  private static Node repeat(Call call) {
    List<Integer> repeats = Calls.integers(call, "repeats");
    return call.builder()
        .add(
            new Tile(repeats),
            Formulas.withRank(call.builder(), call.tensor("self"), repeats.size()));
  }

  private static Node flip(Call call) {
    Node x = call.tensor("self");
    for (int axis : Views.axes(call, "dims", x)) {
      x = x.shape().size() > 1 ? call.builder().add(new Reverse(axis), x) : x;
    }
    return x;
  }

  private static Node copy(Call call) {
    call.ignore("self", "non_blocking");
    return Formulas.broadcast(call.builder(), Calls.promoted(call, "src"), Calls.resultShape(call));
  }

  static Node scatter(Call call, UnaryOperator<Node> view) {
    Builder b = call.builder();
    Node whole = call.tensor("self");
    Node part = view.apply(whole);
    return Scatter.replace(
        b, whole, part, Formulas.reshape(b, Calls.promoted(call, "src"), part.shape()));
  }

  /** The amounts come in pairs, from the last axis backwards. A negative one crops. */
  private static Node pad(Call call, String argument, String mode) {
    Builder b = call.builder();
    Node x = call.tensor("self");
    List<Integer> amounts = Calls.integers(call, argument);
    int rank = x.shape().rank();
    checkArgument(amounts.size() <= 2 * rank, "it pads more than %s axes", rank);
    List<Integer> before = new ArrayList<>(Collections.nCopies(rank, 0));
    List<Integer> after = new ArrayList<>(before);
    for (int pair = 0; pair < amounts.size() / 2; pair++) {
      before.set(rank - 1 - pair, amounts.get(2 * pair));
      after.set(rank - 1 - pair, amounts.get(2 * pair + 1));
    }

    Node value =
        call.optionalTensor("value")
            .map(given -> Calls.promoted(call, given))
            .orElseGet(() -> Formulas.scalar(b, x, 0));
    Pad growth = new Pad(positive(before), positive(after));
    return switch (mode) {
      case "constant" -> {
        Node cropped = crop(b, x, before, after);
        if (cropped.shape().size() == 0) {
          yield Formulas.broadcast(b, value, Calls.resultShape(call));
        }
        checkArgument(value.constant().isPresent(), "it pads with a computed value");
        Tensor element = value.constant().orElseThrow().reshape(Shape.of(1));
        yield IntStream.range(0, rank).anyMatch(growth::pads)
            ? b.add(growth, cropped, b.constant(element))
            : cropped;
      }
      case "circular" -> extend(b, crop(b, x, before, after), growth, Math::floorMod);
      case "reflect" ->
          crop(
              b,
              extend(b, x, growth, (index, size) -> index < 0 ? -index : 2 * (size - 1) - index),
              before,
              after);
      case "replicate" ->
          crop(b, extend(b, x, growth, (index, size) -> index < 0 ? 0 : size - 1), before, after);
      default ->
          throw call.unsupported(
              "the padding mode " + mode + " is not supported",
              "Use constant, reflect, replicate or circular");
    };
  }

  private static List<Integer> positive(List<Integer> amounts) {
    return amounts.stream().map(amount -> Math.max(amount, 0)).toList();
  }

  private static Node crop(Builder b, Node x, List<Integer> before, List<Integer> after) {
    Node result = x;
    for (int axis = 0; axis < before.size(); axis++) {
      int start = Math.max(-before.get(axis), 0);
      result =
          Formulas.slice(
              b, result, axis, start, x.shape().dim(axis) - start + Math.min(after.get(axis), 0));
    }
    return result;
  }

  /**
   * Surrounds a tensor with its own elements: {@code source} maps an index outside, and the size.
   */
  private static Node extend(Builder b, Node x, Pad growth, IntBinaryOperator source) {
    Node result = x;
    for (int axis = 0; axis < x.shape().rank(); axis++) {
      int size = x.shape().dim(axis);
      if (growth.pads(axis)) {
        Calls.positive(size, "the size of a padded axis");
        Calls.few((long) growth.before().get(axis) + growth.after().get(axis));
      }
      List<Node> parts =
          new ArrayList<>(
              Indexing.stretches(
                  b,
                  result,
                  axis,
                  IntStream.range(-growth.before().get(axis), 0)
                      .map(i -> source.applyAsInt(i, size))));
      parts.add(result);
      parts.addAll(
          Indexing.stretches(
              b,
              result,
              axis,
              IntStream.range(size, size + growth.after().get(axis))
                  .map(i -> source.applyAsInt(i, size))));
      result = Formulas.concat(b, parts, axis);
    }
    return result;
  }
}
