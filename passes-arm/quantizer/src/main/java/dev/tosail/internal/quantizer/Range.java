package dev.tosail.internal.quantizer;

import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Distribution;
import dev.tosail.spi.QuantizationSpec;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One scale and zero point, and what it must serve. Ranges that have been joined answer as one. */
final class Range {
  private final DType dtype;
  private final Optional<Quantization> fixed;
  private final Distribution seen = new Distribution();
  private boolean symmetric;
  private boolean scarce;
  private boolean mayClip = true;
  private Range parent = this;
  private @Nullable Quantization chosen;

  /** From an observed or a fixed spec. */
  Range(QuantizationSpec spec) {
    if (spec instanceof QuantizationSpec.Fixed given) {
      dtype = given.dtype();
      fixed = Optional.of(given.quantization());
    } else {
      QuantizationSpec.Observed observed = (QuantizationSpec.Observed) spec;
      dtype = observed.dtype();
      fixed = Optional.empty();
      symmetric = observed.symmetric();
      mayClip = observed.mayClip();
    }
  }

  /**
   * Makes two ranges one, unless they are of different kinds. Being fixed is a kind: it must not be
   * forced on neighbours.
   */
  boolean join(Range other) {
    if (dtype != other.dtype || !fixed.equals(other.fixed)) {
      return false;
    }
    Range kept = root();
    Range merged = other.root();
    kept.symmetric |= merged.symmetric;
    kept.mayClip &= merged.mayClip;
    merged.parent = kept;
    return true;
  }

  /** Whether a reader that asks for a spec can take this range, which then honours the spec too. */
  boolean serves(QuantizationSpec spec) {
    boolean takesAnyScale =
        spec instanceof QuantizationSpec.Observed observed
            && observed.dtype() == dtype
            && fixed.isPresent()
            && (!observed.symmetric() || fixed.get().zeroPoint() == 0);
    return takesAnyScale || join(new Range(spec));
  }

  boolean isFixed() {
    return fixed.isPresent();
  }

  boolean mayClip() {
    return root().mayClip;
  }

  void makeSymmetric() {
    root().symmetric = true;
  }

  void forbidClipping() {
    root().mayClip = false;
  }

  /** Call this once all ranges are joined. */
  void cover(Distribution values, boolean scarce) {
    root().scarce |= scarce;
    root().seen.add(values);
  }

  /** The type of a tensor in this range. Call this once all values are covered. */
  TensorType typeOf(Node node, double smallestScale) {
    Range root = root();
    if (root.chosen == null) {
      root.chosen = fixed.orElseGet(() -> root.search(smallestScale));
    }
    return node.type().quantized(dtype, root.chosen);
  }

  /** A coarser scale around the same zero point still covers the range. */
  private Quantization search(double smallestScale) {
    Quantization best = RangeSearch.choose(seen, dtype, symmetric, mayClip, scarce);
    return Quantization.of((float) Math.max(best.scale(), smallestScale), best.zeroPoint());
  }

  private Range root() {
    Range range = this;
    while (!range.parent.equals(range)) {
      range.parent = range.parent.parent;
      range = range.parent;
    }
    return range;
  }
}
