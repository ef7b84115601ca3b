package dev.tosail.internal.compiler;

import dev.tosail.internal.core.Pipeline;
import dev.tosail.spi.Backend;
import dev.tosail.spi.Extension;
import dev.tosail.spi.Option;
import dev.tosail.spi.Pass;
import dev.tosail.spi.Phase;
import dev.tosail.spi.PluginContext;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Tries the other setting of each switch of the tuning passes, one after the other, and keeps it if
 * the back end then estimates less. Those passes keep values, so any setting is right.
 */
final class Alternatives {
  private Alternatives() {}

  /** What the back end makes of all regions. One that it refuses costs everything. */
  record Cost(long cycles, long scratchBytes) {
    static final Cost REFUSED = new Cost(Long.MAX_VALUE, Long.MAX_VALUE);

    static Cost of(Collection<CompiledRegion> regions) {
      List<Backend.Compiled> all = regions.stream().map(CompiledRegion::compiled).toList();
      return new Cost(
          all.stream().mapToLong(one -> one.cycles().orElse(0)).sum(),
          all.stream().mapToLong(Backend.Compiled::scratchBytes).max().orElse(0));
    }
  }

  static Pipeline best(Pipeline given, Function<Pipeline, Cost> measure) {
    Comparator<Cost> order =
        given.target().has(Pipelines.SIZE)
            ? Comparator.comparingLong(Cost::scratchBytes).thenComparingLong(Cost::cycles)
            : Comparator.comparingLong(Cost::cycles).thenComparingLong(Cost::scratchBytes);
    Pipeline best = given;
    Cost least = measure.apply(given);
    for (Extension<Pass> pass : given.plugins(Pass.class)) {
      if (!given.passIds(Phase.TUNE).contains(pass.id())) {
        continue;
      }
      for (Option<?> option : pass.call(Alternatives::switchesAtTheirDefaults)) {
        Pipeline other =
            best.withOptions(
                pass.id(),
                Map.of(option.name(), String.valueOf(option.defaultValue().equals(false))));
        Cost cost = measure.apply(other);
        if (order.compare(cost, least) < 0) {
          best = other;
          least = cost;
        }
      }
    }
    return best;
  }

  /** One that the user has turned stays so. */
  private static List<Option<?>> switchesAtTheirDefaults(Pass pass, PluginContext context) {
    return pass.options().stream()
        .filter(option -> option.defaultValue() instanceof Boolean)
        .filter(option -> option.defaultValue().equals(context.option(option)))
        .toList();
  }
}
