package dev.tosail.spi;

import dev.tosail.ir.Node;
import java.util.Optional;

/**
 * Says how the operands and the result of a float node are quantized. A node that no quantizer
 * claims stays in float.
 */
public interface Quantizer extends Plugin {
  /** The node's annotation, or empty to leave it to other quantizers. */
  Optional<Annotation> annotate(Node node, QuantizationContext context);
}
