package dev.tosail.internal.quantizer.ranges;

import dev.tosail.internal.quantizer.observe.ObservedValues;
import dev.tosail.ir.Quantization;
import dev.tosail.ops.Pointwise;
import dev.tosail.spi.QuantizationSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Remembers range searches, most of which recur with each choice of widths. Thread-safe. */
public final class SearchCache {
  private record Search(
      ObservedValues seen,
      QuantizationSpec.Observed spec,
      RangeSearch.Room room,
      Optional<Pointwise> reader) {}

  private final Map<List<ObservedValues>, ObservedValues> unions = new ConcurrentHashMap<>();
  private final Map<Search, Quantization> results = new ConcurrentHashMap<>();

  /** The values that several tensors took. */
  ObservedValues union(List<ObservedValues> parts) {
    return parts.size() == 1
        ? parts.get(0)
        : unions.computeIfAbsent(
            List.copyOf(parts),
            unused -> {
              ObservedValues all = new ObservedValues();
              parts.forEach(all::add);
              return all;
            });
  }

  /** As {@link RangeSearch#choose}. */
  Quantization choose(
      ObservedValues seen,
      QuantizationSpec.Observed spec,
      RangeSearch.Room room,
      Optional<Pointwise> reader) {
    return results.computeIfAbsent(
        new Search(seen, spec, room, reader),
        unused -> RangeSearch.choose(seen.values(), spec, room, reader));
  }
}
