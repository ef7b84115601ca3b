package dev.tosail.internal.argmax;

import com.google.auto.service.AutoService;
import dev.tosail.ir.Node;
import dev.tosail.ops.tosa.ArgMax;
import dev.tosail.spi.Annotation;
import dev.tosail.spi.QuantizationContext;
import dev.tosail.spi.QuantizationSpec;
import dev.tosail.spi.Quantizer;
import java.util.Optional;

/**
 * Quantizes what argmax searches, without clipping, which would make ties among the very values
 * that matter. The result is an index.
 */
@AutoService(Quantizer.class)
public final class ArgmaxQuantizer implements Quantizer {
  @Override
  public String id() {
    return "argmax-quantizer";
  }

  @Override
  public Optional<Annotation> annotate(Node node, QuantizationContext context) {
    return node.op() instanceof ArgMax
        ? Optional.of(Annotation.of(node, context.activation().unclipped(), QuantizationSpec.NONE))
        : Optional.empty();
  }
}
