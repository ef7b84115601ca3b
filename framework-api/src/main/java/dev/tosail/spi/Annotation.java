package dev.tosail.spi;

import dev.tosail.ir.Node;
import java.util.List;

/** How each operand of a node, and its result, is quantized. */
public record Annotation(List<QuantizationSpec> operands, QuantizationSpec result) {
  /** Copies the list. */
  public Annotation {
    operands = List.copyOf(operands);
  }

  /**
   * The annotation that treats all float operands of a node alike, and leaves the others, such as
   * indices, alone.
   */
  public static Annotation of(Node node, QuantizationSpec operand, QuantizationSpec result) {
    return new Annotation(
        node.inputs().stream()
            .map(n -> n.type().dtype().isFloat() ? operand : QuantizationSpec.NONE)
            .toList(),
        result);
  }
}
