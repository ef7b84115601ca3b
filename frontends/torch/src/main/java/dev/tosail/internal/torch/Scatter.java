package dev.tosail.internal.torch;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Lists;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Pad;
import dev.tosail.ops.Reshape;
import dev.tosail.ops.Slice;
import dev.tosail.ops.Transpose;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Turns a write through a view into a new value for the viewed tensor. A view is a chain of nodes,
 * each of which reads the one before as its first operand; the write undoes them in turn.
 */
public final class Scatter {
  private Scatter() {}

  /** A tensor in which the elements that a view of it shows are replaced. */
  public static Node replace(Builder b, Node whole, Node view, Node elements) {
    Node value = elements;
    for (Node link : Lists.reverse(chain(whole, view).orElseThrow())) {
      value = undo(b, link.op(), link.input(0), value);
    }
    return value;
  }

  /** The nodes that lead from a tensor to a view, if the view is made from it. */
  static Optional<List<Node>> chain(Node whole, Node view) {
    List<Node> links = new ArrayList<>();
    for (Node link = view; link != whole; link = link.input(0)) {
      if (link.inputs().isEmpty()) {
        return Optional.empty();
      }
      links.add(link);
    }
    return Optional.of(Lists.reverse(links));
  }

  /** What an operator's operand becomes when its result is overwritten. */
  static Node undo(Builder b, Operator op, Node operand, Node result) {
    if (op instanceof Reshape) {
      return Formulas.reshape(b, result, operand.shape());
    }
    if (op instanceof Transpose transpose) {
      return Formulas.transpose(b, result, transpose.order().inverse());
    }
    if (op instanceof Pad pad) {
      return b.add(new Slice(pad.before(), operand.shape()), result);
    }
    checkArgument(
        op instanceof Slice,
        "it writes through a view that may repeat elements, as unfold and expand do");
    return surround(b, operand, ((Slice) op).start(), result);
  }

  /** Grows a box to the whole tensor, one axis after another, with the elements around it. */
  private static Node surround(Builder b, Node whole, List<Integer> start, Node box) {
    if (box.shape().size() == 0) {
      return whole;
    }
    List<Integer> corner = new ArrayList<>(start);
    Node grown = box;
    for (int axis = 0; axis < corner.size(); axis++) {
      int end = start.get(axis) + box.shape().dim(axis);
      List<Node> parts = new ArrayList<>();
      corner.set(axis, end);
      Slice after = new Slice(corner, grown.shape().with(axis, whole.shape().dim(axis) - end));
      corner.set(axis, 0);
      Slice before = new Slice(corner, grown.shape().with(axis, start.get(axis)));
      for (Node part : List.of(b.add(before, whole), grown, b.add(after, whole))) {
        if (part.shape().size() > 0) {
          parts.add(part);
        }
      }
      grown = Formulas.concat(b, parts, axis);
    }
    return grown;
  }
}
