package dev.tosail.internal.quantizer;

import com.google.auto.service.AutoService;
import dev.tosail.ir.Node;
import dev.tosail.ops.Weighted;
import dev.tosail.spi.Annotation;
import dev.tosail.spi.QuantizationContext;
import dev.tosail.spi.QuantizationSpec;
import dev.tosail.spi.Quantizer;
import java.util.List;
import java.util.Optional;

/** Convolutions and linear layers, if their weights are constant. */
@AutoService(Quantizer.class)
public final class WeightedQuantizer implements Quantizer {
  @Override
  public String id() {
    return "weighted-quantizer";
  }

  @Override
  public Optional<Annotation> annotate(Node node, QuantizationContext context) {
    if (!(node.op() instanceof Weighted)
        || node.input(1).constant().isEmpty()
        || node.input(2).constant().isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new Annotation(
            List.of(context.activation(), context.weights(0), new QuantizationSpec.Bias(0, 1)),
            context.activation()));
  }
}
