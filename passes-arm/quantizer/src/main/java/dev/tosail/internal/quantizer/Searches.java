package dev.tosail.internal.quantizer;

import dev.tosail.ir.Quantization;
import dev.tosail.ops.Pointwise;
import dev.tosail.spi.QuantizationSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Remembers range searches, most of which recur with each choice of widths. Thread-safe. */
final class Searches {
  private record Search(
      Seen seen,
      QuantizationSpec.Observed spec,
      RangeSearch.Room room,
      Optional<Pointwise> reader) {}

  private final Map<List<Seen>, Seen> unions = new ConcurrentHashMap<>();
  private final Map<Search, Quantization> results = new ConcurrentHashMap<>();

  /** The values that several tensors took. */
  Seen union(List<Seen> parts) {
    return parts.size() == 1
        ? parts.get(0)
        : unions.computeIfAbsent(
            List.copyOf(parts),
            unused -> {
              Seen all = new Seen();
              parts.forEach(all::add);
              return all;
            });
  }

  /** As {@link RangeSearch#choose}. */
  Quantization choose(
      Seen seen,
      QuantizationSpec.Observed spec,
      RangeSearch.Room room,
      Optional<Pointwise> reader) {
    return results.computeIfAbsent(
        new Search(seen, spec, room, reader),
        unused -> RangeSearch.choose(seen.values(), spec, room, reader));
  }
}
