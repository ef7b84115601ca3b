package dev.tosail.ops;

import dev.tosail.ir.Constant;
import dev.tosail.ir.Conversion;
import dev.tosail.ir.Input;
import dev.tosail.ir.Nested;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Result;
import dev.tosail.ops.tosa.TosaOp;
import dev.tosail.spi.Property;
import java.util.List;

/** The properties that the stock passes give and need. */
public final class GraphProperties {
  /** No {@link Composite} is left, so quantizers see every step. */
  public static final Property EXPANDED =
      Property.ofEveryNode(
          "expanded", node -> !(node.op() instanceof Composite), "is still a formula");

  /**
   * Quantization is in the types of the nodes: no node stands between a dequantize and a quantize
   * that it could absorb.
   */
  public static final Property QUANTIZATION_FOLDED =
      Property.ofEveryNode(
          "quantization-folded", node -> !canFold(node), "could be folded into its operand");

  /** Every node is an input, a constant, a result, or {@linkplain #isLowered lowered}. */
  public static final Property TOSA_ONLY =
      Property.ofEveryNode(
          "tosa-only",
          node ->
              isLowered(node.op())
                  || node.op() instanceof Input
                  || node.op() instanceof Result
                  || node.op() instanceof Constant,
          "is not a TOSA operator");

  private GraphProperties() {}

  /**
   * Whether an operator may end up in a region: TOSA's, control flow, and those that move to its
   * border.
   */
  public static boolean isLowered(Operator op) {
    return op instanceof TosaOp || op instanceof Nested || op instanceof Reinterpret;
  }

  private static boolean canFold(Node node) {
    if (node.op() != Conversion.QUANTIZE
        || node.input(0).type().isQuantized()
        || node.input(0).op().onCodes()) {
      return false;
    }
    List<Node> operands = node.input(0).inputs();
    return !operands.isEmpty()
        && operands.stream().allMatch(operand -> operand.op() == Conversion.DEQUANTIZE);
  }
}
