package dev.tosail.internal.ethosu;

import static dev.tosail.internal.ethosu.VelaView.beforeRescale;
import static dev.tosail.internal.ethosu.VelaView.isActivation;
import static dev.tosail.internal.ethosu.VelaView.producer;

import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Reverse;
import dev.tosail.ops.Transpose;
import dev.tosail.ops.tosa.ArgMax;
import dev.tosail.ops.tosa.ClampCodes;
import dev.tosail.ops.tosa.IntegerMatMul;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.ops.tosa.Rescale;
import dev.tosail.ops.tosa.ResizeCodes;
import dev.tosail.ops.tosa.Table;
import java.util.List;

/**
 * Vela packs activations and reorderings into the operation before them, and gives each operation
 * its memory. Some combinations come out wrong.
 */
final class PackingFaults {
  static final List<FenceFaults.Fault> ALL =
      List.of(
          PackingFaults::isTransposedAfterAResize,
          PackingFaults::isReorderedBetweenActivations,
          PackingFaults::isTransposedIntoATable,
          PackingFaults::overwritesATable,
          PackingFaults::isAllocatedTooSmall);

  private PackingFaults() {}

  /** The U85's resize cannot transpose, which Vela overlooks behind an activation. */
  private static boolean isTransposedAfterAResize(VelaView view, Node node) {
    return !view.isU55()
        && isActivation(node)
        && beforeRescale(producer(node.input(0))).op() instanceof ResizeCodes
        && view.isReadOnlyBy(node, next -> next.op() instanceof Transpose);
  }

  /** All three become one operation of the U85, which has only the first activation. */
  private static boolean isReorderedBetweenActivations(VelaView view, Node node) {
    return !view.isU55()
        && (node.op() instanceof Transpose || node.op() instanceof Reverse)
        && isActivation(beforeRescale(producer(node.input(0))))
        && view.isReadOnlyBy(node, VelaView::isActivation);
  }

  /** Vela leaves no room for a table that it packs into a transpose. */
  private static boolean isTransposedIntoATable(VelaView view, Node node) {
    return view.sharesTableMemory()
        && node.op() instanceof Transpose
        && view.isReadOnlyBy(node, next -> next.op() instanceof Table);
  }

  /**
   * Vela does not load a table again that a transpose or a matrix product has overwritten, unless
   * another operation has run since. The first fence after a transpose is packed into it.
   */
  private static boolean overwritesATable(VelaView view, Node node) {
    if (!view.sharesTableMemory() || node.inputs().isEmpty()) {
      return false;
    }
    Operator op = node.op();
    Operator before = producer(node.input(0)).op();
    boolean endsSuchAnOperation =
        op instanceof IntegerMatMul
            ? !view.isReadOnlyBy(node, next -> next.op() instanceof Rescale)
            : op instanceof Transpose
                || (op instanceof Rescale && before instanceof IntegerMatMul)
                || (op instanceof ClampCodes && before instanceof Transpose);
    return endsSuchAnOperation && view.repeatsATable();
  }

  /**
   * Vela reshapes some operators to one channel. Between two of those it picks a layout with 16
   * channels, and allocates it for the tensor's own shape.
   */
  private static boolean isAllocatedTooSmall(VelaView view, Node node) {
    Node source = beforeRescale(isActivation(node) ? producer(node.input(0)) : node);
    boolean writesOneChannel =
        VelaView.isSum(source)
            ? !isAlongLastAxis(source)
            : source.op() instanceof Reverse && isAlongLastAxis(source);
    return writesOneChannel
        && view.readers(node).stream()
            .anyMatch(next -> !VelaView.isSum(next) && isAlongLastAxis(next));
  }

  /** Whether a node reduces or reverses an axis after which all have the size 1. */
  private static boolean isAlongLastAxis(Node node) {
    int axis;
    if (node.op() instanceof IntegerReduce op) {
      axis = op.axis();
    } else if (node.op() instanceof ArgMax op) {
      axis = op.axis();
    } else if (node.op() instanceof Reverse op) {
      axis = op.axis();
    } else {
      return false;
    }
    Shape shape = node.input(0).shape();
    return shape.size(axis + 1, shape.rank()) == 1;
  }
}
