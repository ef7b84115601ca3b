package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ops.Binary;
import dev.tosail.ops.tosa.IntegerBinary;
import java.util.List;

/**
 * Lowers two-operand arithmetic as rescale, rescale, operator, rescale, with the factors for which
 * Vela makes one operation of the four.
 */
final class Arithmetic {
  private Arithmetic() {}

  static Node lower(Node node, Binary op, Builder b) {
    return switch (op) {
      case ADD -> sum(node, IntegerBinary.ADD, b);
      case SUBTRACT -> sum(node, IntegerBinary.SUB, b);
      case MULTIPLY -> product(node, b);
      case MAXIMUM -> extreme(node, IntegerBinary.MAXIMUM, b);
      case MINIMUM -> extreme(node, IntegerBinary.MINIMUM, b);
      case DIVIDE -> Quotients.lower(node, b);
    };
  }

  /**
   * The U55 fuses whole factors, or a larger one of exactly 2^19 (2^14 for int16) beside one that
   * is strictly smaller.
   */
  private static Node sum(Node node, IntegerBinary op, Builder b) {
    Codes codes = new Codes(b);
    double left = node.input(0).type().scale();
    double right = node.input(1).type().scale();
    boolean narrow =
        node.inputs().stream().allMatch(operand -> operand.type().dtype() == DType.INT8);
    double unit = left == right ? left : Math.scalb(Math.max(left, right), narrow ? -19 : -14);
    Codes.requireRoom(
        (Codes.reach(node.input(0)) * left + Codes.reach(node.input(1)) * right)
            / node.type().scale());
    Node sum =
        b.add(
            op, codes.widen(node.input(0), left / unit), codes.widen(node.input(1), right / unit));
    return codes.rescale(sum, unit / node.type().scale(), node.type());
  }

  private static Node product(Node node, Builder b) {
    return new Codes(b)
        .product(
            node.input(0),
            node.input(1),
            node.input(0).type().scale() * node.input(1).type().scale() / node.type().scale(),
            node.type());
  }

  /**
   * Rounding keeps the order, so the operands may be rounded to the result's scale first. The U55
   * fuses only factors of 1.
   */
  private static Node extreme(Node node, IntegerBinary op, Builder b) {
    Codes codes = new Codes(b);
    List<Node> operands =
        node.inputs().stream()
            .map(operand -> codes.widen(codes.requantize(operand, node.type()), 1))
            .toList();
    return codes.rescale(b.add(op, operands), 1, node.type());
  }
}
