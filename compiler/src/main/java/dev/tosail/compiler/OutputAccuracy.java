package dev.tosail.compiler;

import dev.tosail.internal.compiler.Difference;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Origin;
import dev.tosail.spi.Diagnostic;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;

/** How close one of the program's outputs came to the float model's. */
public final class OutputAccuracy {
  private static final double POOR_SQNR = 20;
  private static final double POOR_AGREEMENT = 0.9;

  private final String name;
  private final OptionalDouble sqnr;
  private final OptionalDouble cosine;
  private final double agreement;

  OutputAccuracy(Graph.Port port, Difference difference) {
    boolean real = port.node().type().values().dtype().isFloat();
    this.name = port.name();
    this.sqnr =
        real ? OptionalDouble.of(Difference.decibels(difference.noise())) : OptionalDouble.empty();
    this.cosine = real ? OptionalDouble.of(difference.cosine()) : OptionalDouble.empty();
    this.agreement = difference.agreement();
  }

  /** The output's name. */
  public String name() {
    return name;
  }

  /** The ratio of signal to quantization noise in decibels, for an output of real values. */
  public OptionalDouble sqnr() {
    return sqnr;
  }

  /** The cosine of its angle to the float model's, for an output of real values. */
  public OptionalDouble cosine() {
    return cosine;
  }

  /** The share of elements that are equal, which is what counts for indices. */
  public double agreement() {
    return agreement;
  }

  Optional<Diagnostic> warning() {
    boolean poor = sqnr.isPresent() ? sqnr.getAsDouble() < POOR_SQNR : agreement < POOR_AGREEMENT;
    return poor
        ? Optional.of(
            new Diagnostic(
                Diagnostic.Severity.WARNING,
                Origin.named(name),
                "this output is far from the float model's: " + this,
                "Calibrate on more, and more typical, samples, or allow 16 bits. tosail evaluate shows which layers lose most"))
        : Optional.empty();
  }

  /** The figure with its unit. */
  @Override
  public String toString() {
    if (agreement == 1) {
      return "exact";
    }
    if (sqnr.orElse(0) == Double.NEGATIVE_INFINITY) {
      return "all noise";
    }
    return sqnr.isPresent()
        ? String.format(Locale.ROOT, "%.1f dB", sqnr.getAsDouble())
        : String.format(Locale.ROOT, "%.1f%% equal", 100 * agreement);
  }
}
