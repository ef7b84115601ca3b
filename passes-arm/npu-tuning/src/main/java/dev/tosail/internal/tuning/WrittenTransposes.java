package dev.tosail.internal.tuning;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reshape;
import dev.tosail.ops.Slice;
import dev.tosail.ops.Transpose;
import dev.tosail.ops.tosa.CodeOp;
import dev.tosail.ops.tosa.Conv2d;
import dev.tosail.ops.tosa.DepthwiseConv2d;
import dev.tosail.ops.tosa.GatherRows;
import dev.tosail.ops.tosa.Rescale;
import java.util.List;
import java.util.Optional;

/**
 * The U85 transposes a result as it writes it, and Vela has it do so wherever it can. That is free,
 * unless it moves the many channels of a layer with few pixels. Vela then counts a read of all the
 * weights for every few channels, and the layer takes up to a hundred times as long.
 */
final class WrittenTransposes {
  private static final int ROWS = 1;
  private static final int CHANNELS = 3;

  /** How many channels share one read, at most, if they become the rows or else the columns. */
  private static final int ROWS_PER_READ = 2;

  private static final int COLUMNS_PER_READ = 48;
  private static final double WEIGHTS_PER_CYCLE = 20;
  private static final double PRODUCTS_PER_CYCLE = 256;
  private static final int MOST_DEPTHWISE_ROWS = 128;

  // What a transpose takes as an operation of its own.
  private static final double CYCLES_PER_ELEMENT = 0.6;
  private static final int CYCLES_TO_START = 500;

  private WrittenTransposes() {}

  /** Whether one operation of the NPU can take an order. */
  static boolean isNative(Permutation order, Shape shape) {
    return order.rank() < 4 || (order.rank() == 4 && shape.dim(0) == 1 && order.positionOf(0) == 0);
  }

  static boolean isWritten(Node x) {
    return x.op() instanceof Slice || (x.op() instanceof CodeOp && !(x.op() instanceof GatherRows));
  }

  /** Brings a transpose next to the operation that can take it in. */
  static Optional<Node> beforeReshape(Node node, Builder b) {
    if (!(node.op() instanceof Transpose transpose
        && node.input(0).op() instanceof Reshape reshape)) {
      return Optional.empty();
    }
    Node written = node.input(0).input(0);
    if (!isWritten(written) || !b.hasOneUse(written) || !b.hasOneUse(node.input(0))) {
      return Optional.empty();
    }
    return reshape
        .reorder(List.of(written.type()), transpose.order())
        .flatMap(how -> how.operandOrders().get(0))
        .filter(order -> isNative(order, written.shape()) && !isFasterApart(written, order))
        .map(order -> Formulas.reshape(b, Formulas.transpose(b, written, order), node.shape()));
  }

  /**
   * Whether a layer would take in a native order of its result, and lose more than a transpose of
   * its own takes.
   */
  static boolean isFasterApart(Node x, Permutation order) {
    Node sums = x;
    while (sums.op() instanceof Rescale
        || FusedActivations.isActivation(sums)
        || dropsLeadingOnes(sums)) {
      sums = sums.input(0);
    }
    if (!(sums.op() instanceof Conv2d || sums.op() instanceof DepthwiseConv2d)) {
      return false;
    }
    Shape shape = sums.shape();
    int channels = shape.dim(CHANNELS);
    int axis = order.positionOf(order.rank() - 1) + shape.rank() - order.rank();
    int pixels = shape.size(0, CHANNELS);
    if (axis == CHANNELS || pixels > Engine.LONGEST_AXIS) {
      return false;
    }
    if (sums.op() instanceof DepthwiseConv2d) {
      return axis == ROWS && channels > MOST_DEPTHWISE_ROWS;
    }
    double weights = sums.input(1).shape().size();
    int perRead = Math.min(shape.dim(axis), axis == ROWS ? ROWS_PER_READ : COLUMNS_PER_READ);
    int bytes = sums.input(0).type().dtype().bits() / Byte.SIZE;
    double alone = weights * pixels * bytes / PRODUCTS_PER_CYCLE;
    return weights * channels / perRead / WEIGHTS_PER_CYCLE
        > alone + CYCLES_TO_START + CYCLES_PER_ELEMENT * shape.size();
  }

  /** Vela sees through such a reshape. */
  private static boolean dropsLeadingOnes(Node node) {
    if (!(node.op() instanceof Reshape)) {
      return false;
    }
    Shape operand = node.input(0).shape();
    int dropped = operand.rank() - node.shape().rank();
    return dropped > 0 && operand.replace(0, dropped).equals(node.shape());
  }
}
