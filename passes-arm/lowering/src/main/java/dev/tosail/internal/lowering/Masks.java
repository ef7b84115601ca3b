package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Simplifications;
import java.util.Optional;
import java.util.stream.LongStream;

/** Lowers comparisons of quantized values, and choices between them. */
final class Masks {
  private Masks() {}

  /** Codes of one range are ordered like their values. */
  static Node compare(Node node, Builder b) {
    if (!node.input(0).type().quantization().equals(node.input(1).type().quantization())) {
      throw new Refusal("its operands are quantized differently", "Let them share a range");
    }
    Codes codes = new Codes(b);
    return b.add(node.op(), codes.widen(node.input(0), 1), codes.widen(node.input(1), 1));
  }

  /**
   * For an NPU without booleans. Under a constant mask, each side sinks to the lowest code where it
   * is not chosen, and the larger of the two remains.
   */
  static Optional<Node> selectByBounds(Node node, Builder b) {
    return node.input(0)
        .constant()
        .filter(mask -> node.type().dtype() == DType.INT8 || node.type().dtype() == DType.INT16)
        .map(
            mask ->
                b.addLike(
                    node.type(),
                    Binary.MAXIMUM,
                    keptWhere(mask, 1, node.input(1), b),
                    keptWhere(mask, 0, node.input(2), b)));
  }

  private static Node keptWhere(Tensor mask, long truth, Node x, Builder b) {
    DType dtype = x.type().dtype();
    long[] bounds =
        LongStream.of(mask.longs()).map(bit -> bit == truth ? dtype.max() : dtype.min()).toArray();
    Tensor bound = Tensor.ofLongs(x.type().withShape(mask.shape()), bounds);
    Node kept = b.addLike(x.type(), Binary.MINIMUM, x, b.constant(bound));
    return Simplifications.constantOperands(kept)
        .map(in -> b.constant(kept.evaluate(in).get(0)))
        .orElse(kept);
  }
}
