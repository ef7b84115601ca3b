package com.example;

import com.google.auto.service.AutoService;
import dev.tosail.ir.Node;
import dev.tosail.ir.Quantization;
import dev.tosail.spi.Annotation;
import dev.tosail.spi.ObservedRange;
import dev.tosail.spi.PluginContext;
import dev.tosail.spi.QuantizationContext;
import dev.tosail.spi.Quantizer;
import java.util.List;
import java.util.Optional;

/** Rounds each scale up to a power of two, so that firmware can convert values by a shift. */
@AutoService(Quantizer.class)
public final class PowersOfTwo implements Quantizer {
  @Override
  public String id() {
    return "powers-of-two";
  }

  @Override
  public Optional<Annotation> annotate(Node node, QuantizationContext context) {
    return Optional.empty();
  }

  @Override
  public Quantization adjust(ObservedRange range, Quantization chosen, PluginContext context) {
    List<Double> scales =
        chosen.scales().stream()
            .map(scale -> Math.scalb(2.0, Math.getExponent(Math.nextDown(scale))))
            .toList();
    return new Quantization(scales, chosen.zeroPoint(), chosen.axis());
  }
}
