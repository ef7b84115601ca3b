package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Lists;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Moves whole pixels. Formulas do that with the channels last, as convolutions run, so that their
 * transposes cancel those of their neighbours. No layout could be carried through their reshapes.
 */
final class Pixels {
  private static final long NODES_PER_PHASE = 16;

  private Pixels() {}

  /** The type of one channels-first operand with other sizes after its channels. */
  static TensorType resized(List<TensorType> in, int... sizes) {
    checkArgument(in.size() == 1, "it takes one operand");
    Shape from = in.get(0).shape();
    Shape to = from.replace(2, from.rank(), sizes);
    checkArgument(to.rank() == from.rank(), "it resizes %s axes", sizes.length);
    checkArgument(from.size(2, from.rank()) > 0 && to.size(2, to.rank()) > 0, "an axis is empty");
    return in.get(0).withShape(to);
  }

  static Node channelsLast(Builder b, Node x) {
    return Formulas.transpose(b, x, toLast(x));
  }

  static Node channelsFirst(Builder b, Node x) {
    return Formulas.transpose(b, x, toLast(x).inverse());
  }

  private static Permutation toLast(Node x) {
    return Permutation.moving(x.shape().rank(), 1, x.shape().rank() - 1);
  }

  /** Applies a channels-first layer to a channels-last tensor. */
  static Node through(Builder b, Node x, UnaryOperator<Node> layer) {
    return channelsLast(b, layer.apply(channelsFirst(b, x)));
  }

  /** The elements at some indices of an axis. */
  static Node pick(Builder b, Node x, int axis, IntStream indices) {
    return Formulas.concat(b, Indexing.stretches(b, x, axis, indices), axis);
  }

  /** Every choice of one phase for each axis, with the last axis varying fastest. */
  static List<List<Integer>> phases(List<Integer> periods) {
    Calls.few(NODES_PER_PHASE * new Shape(periods).size());
    return Lists.cartesianProduct(
        periods.stream().map(period -> IntStream.range(0, period).boxed().toList()).toList());
  }

  /**
   * Weaves images into one, in which each holds every nth pixel. Joining them along the next axis
   * puts their elements in just that order.
   *
   * @param images channels first, in the order of {@link #phases}. One may hold several phases of
   *     the last axis in its channels
   * @param result channels first. What the images hold beyond it is cut off
   */
  static Node weave(Builder b, List<Node> images, List<Integer> periods, Shape result) {
    Shape woven = channelsLast(b, images.get(0)).shape();
    List<Node> parts = images.stream().map(image -> channelsLast(b, image)).toList();
    for (int axis = periods.size(); axis > 0; axis--) {
      int next = axis + 1;
      int together = parts.size() / new Shape(periods).size(0, axis - 1);
      parts =
          Lists.partition(parts, together).stream()
              .map(row -> Formulas.concat(b, row, next))
              .toList();
      woven = woven.with(axis, woven.dim(axis) * periods.get(axis - 1));
    }
    Node whole = Formulas.reshape(b, parts.get(0), woven.with(woven.rank() - 1, result.dim(1)));
    for (int axis = 1; axis <= periods.size(); axis++) {
      whole = Formulas.slice(b, whole, axis, 0, result.dim(axis + 1));
    }
    return channelsFirst(b, whole);
  }
}
