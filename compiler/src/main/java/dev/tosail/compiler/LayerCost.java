package dev.tosail.compiler;

import dev.tosail.internal.compiler.CompiledRegion;
import dev.tosail.ir.Origin;
import dev.tosail.spi.Backend;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What the back end expects one of the model's layers to take on the accelerator.
 *
 * @param origin the layer. Work that the back end fuses counts for the first layer in it
 * @param cycles the sum over the layer's operations
 * @param sramBytes the most fast memory in use during any of them, other layers' tensors included
 */
public record LayerCost(Origin origin, long cycles, long sramBytes) {
  /** The layers that have an estimate, in the order in which they begin to run. */
  static List<LayerCost> of(List<CompiledRegion> regions) {
    Map<Origin, LayerCost> layers = new LinkedHashMap<>();
    for (CompiledRegion region : regions) {
      for (Backend.Cost cost : region.compiled().costs()) {
        Origin origin = region.tosa().operators().get(cost.operator()).origin();
        layers.merge(
            origin, new LayerCost(origin, cost.cycles(), cost.sramBytes()), LayerCost::plus);
      }
    }
    return List.copyOf(layers.values());
  }

  private LayerCost plus(LayerCost other) {
    return new LayerCost(origin, cycles + other.cycles, Math.max(sramBytes, other.sramBytes));
  }
}
