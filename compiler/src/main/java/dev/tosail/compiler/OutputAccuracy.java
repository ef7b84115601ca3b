package dev.tosail.compiler;

import dev.tosail.ir.Origin;
import dev.tosail.ir.Tensor;
import dev.tosail.spi.Diagnostic;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * How close one of the program's outputs came to the float model's, on the self-check's one sample.
 */
public final class OutputAccuracy {
  private static final double POOR_SQNR = 20;
  private static final double POOR_AGREEMENT = 0.9;

  private final String name;
  private final OptionalDouble sqnr;
  private final double agreement;

  private OutputAccuracy(String name, OptionalDouble sqnr, double agreement) {
    this.name = name;
    this.sqnr = sqnr;
    this.agreement = agreement;
  }

  static OutputAccuracy measure(String name, Tensor expected, Tensor actual) {
    float[] wanted = expected.borrowFloats();
    float[] got = actual.borrowFloats();
    double signal = 0;
    double noise = 0;
    int equal = 0;
    for (int i = 0; i < wanted.length; i++) {
      boolean same = wanted[i] == got[i] || (Float.isNaN(wanted[i]) && Float.isNaN(got[i]));
      double error = same ? 0 : (double) wanted[i] - got[i];
      signal += Float.isFinite(wanted[i]) ? (double) wanted[i] * wanted[i] : 0;
      noise += Double.isNaN(error) ? Double.POSITIVE_INFINITY : error * error;
      equal += same ? 1 : 0;
    }
    double decibels = noise == 0 ? Double.POSITIVE_INFINITY : 10 * Math.log10(signal / noise);
    return new OutputAccuracy(
        name,
        expected.type().dtype().isFloat() ? OptionalDouble.of(decibels) : OptionalDouble.empty(),
        wanted.length == 0 ? 1 : (double) equal / wanted.length);
  }

  /** The output's name. */
  public String name() {
    return name;
  }

  /** The ratio of signal to quantization noise in decibels, for an output of real values. */
  public OptionalDouble sqnr() {
    return sqnr;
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
                "Calibrate on more, and more typical, samples, and measure the program's accuracy"
                    + " before you ship it"))
        : Optional.empty();
  }

  /** The figure with its unit. */
  @Override
  public String toString() {
    if (agreement == 1) {
      return "exact";
    }
    return sqnr.isPresent()
        ? String.format(Locale.ROOT, "%.1f dB", sqnr.getAsDouble())
        : String.format(Locale.ROOT, "%.1f%% equal", 100 * agreement);
  }
}
