package dev.tosail.integration.laws;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Conversion;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Concat;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Transpose;
import dev.tosail.ops.tosa.Rescale;
import dev.tosail.ops.tosa.Table;
import dev.tosail.spi.Phase;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A rewrite that is right, and a slip by which it makes a well-typed graph with wrong numbers. */
enum Slip {
  /** Sinks a transpose below a table, and permutes the table's contents as if they were data. */
  PERMUTED_TABLE(Phase.LAYOUT) {
    @Override
    Optional<Node> rewrite(Node node, Builder b, boolean slips) {
      if (!(node.op() instanceof Table && node.input(0).op() instanceof Transpose transpose)
          || node.type().dtype() != DType.INT8) {
        return Optional.empty();
      }
      Node contents = node.input(1);
      if (slips) {
        Node square =
            Formulas.transpose(b, Formulas.reshape(b, contents, 16, 16), Permutation.of(1, 0));
        contents = Formulas.reshape(b, square, 256);
      }
      return Optional.of(b.add(transpose, b.add(node.op(), node.input(0).input(0), contents)));
    }
  },

  /** Sinks a transpose below an operator with a constant, and only reshapes the constant. */
  UNPERMUTED_CONSTANT(Phase.PREPARE) {
    @Override
    Optional<Node> rewrite(Node node, Builder b, boolean slips) {
      if (!(node.op() instanceof Binary && node.input(0).op() instanceof Transpose transpose)
          || node.input(1).constant().isEmpty()) {
        return Optional.empty();
      }
      Permutation back = transpose.order().inverse();
      Tensor constant = node.input(1).constant().orElseThrow();
      Tensor moved =
          slips ? constant.reshape(back.apply(constant.shape())) : constant.transpose(back);
      return Optional.of(
          b.add(transpose, b.add(node.op(), node.input(0).input(0), b.constant(moved))));
    }
  },

  /**
   * Computes a concatenation in the order of its first part, and leaves the other parts at the
   * region's boundary in their old order.
   */
  STALE_BOUNDARY(Phase.LAYOUT) {
    @Override
    Optional<Node> rewrite(Node node, Builder b, boolean slips) {
      if (!(node.op() instanceof Concat concat
          && node.input(0).op() instanceof Transpose transpose)) {
        return Optional.empty();
      }
      Permutation back = transpose.order().inverse();
      List<Node> parts = new ArrayList<>();
      for (Node part : node.inputs()) {
        boolean isAtBoundary = part.op().equals(transpose);
        parts.add(
            isAtBoundary
                ? part.input(0)
                : slips
                    ? Formulas.reshape(b, part, back.apply(part.shape()))
                    : Formulas.transpose(b, part, back));
      }
      return Optional.of(
          b.add(transpose, b.add(new Concat(back.positionOf(concat.axis())), parts)));
    }
  },

  /** Leaves a ReLU to the rounding, which does its work only if no code is negative. */
  DROPPED_RELU(Phase.LOWER) {
    @Override
    Optional<Node> rewrite(Node node, Builder b, boolean slips) {
      return node.op().equals(Clamp.RELU) && (slips || node.type().zeroPoint() == Byte.MIN_VALUE)
          ? Optional.of(b.quantize(node.input(0), node.type()))
          : Optional.empty();
    }
  },

  /** Lowers a change of scale, and gives the result the zero point of the operand. */
  WRONG_ZERO_POINT(Phase.LOWER) {
    @Override
    Optional<Node> rewrite(Node node, Builder b, boolean slips) {
      if (node.op() != Conversion.QUANTIZE || !node.input(0).type().isQuantized()) {
        return Optional.empty();
      }
      TensorType from = node.input(0).type();
      TensorType to = node.type();
      Rescale rescale =
          Rescale.by(
              List.of(from.scale() / to.scale()),
              from.dtype(),
              from.zeroPoint(),
              to.dtype(),
              (slips ? from : to).zeroPoint());
      return Optional.of(b.addLike(to, rescale, node.input(0)));
    }
  };

  final Phase phase;

  Slip(Phase phase) {
    this.phase = phase;
  }

  abstract Optional<Node> rewrite(Node node, Builder b, boolean slips);
}
