package com.example;

import com.google.auto.service.AutoService;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Quantization;
import dev.tosail.ops.Softmax;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Annotation;
import dev.tosail.spi.QuantizationContext;
import dev.tosail.spi.QuantizationSpec;
import dev.tosail.spi.Quantizer;
import java.util.Optional;

/**
 * Gives probabilities the codes {@code 256 * p - 128}, whatever calibration saw. A threshold in the
 * firmware then survives retraining, and a score above all those in the samples is not clipped.
 */
@AutoService(Quantizer.class)
public final class FixedProbabilities implements Quantizer {
  private static final QuantizationSpec ZERO_TO_ONE =
      new QuantizationSpec.Fixed(DType.INT8, Quantization.of(1.0 / 256, -128));

  @Override
  public String id() {
    return "fixed-probabilities";
  }

  @Override
  public Optional<Annotation> annotate(Node node, QuantizationContext context) {
    if (node.op() != Unary.SIGMOID && !(node.op() instanceof Softmax)) {
      return Optional.empty();
    }
    // The largest scores decide the result, so their range must not be clipped.
    return Optional.of(Annotation.of(node, context.activation().unclipped(), ZERO_TO_ONE));
  }
}
