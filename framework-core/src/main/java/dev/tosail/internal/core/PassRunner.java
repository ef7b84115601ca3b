package dev.tosail.internal.core;

import dev.tosail.ir.Graph;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.Phase;
import java.time.Duration;
import java.util.function.Supplier;

/** Runs the phases of a pipeline. */
public final class PassRunner {
  private PassRunner() {}

  /** How passes run. */
  public record Settings(Supplier<Samples> samples, boolean verify, Listener listener) {}

  /** Hears how a run is going. */
  public interface Listener {
    /** A pass has finished. */
    default void afterPass(Phase phase, String passId, Graph result, Duration took) {}

    /** A pass has something to tell the user. */
    default void report(Diagnostic diagnostic) {}

    /** Some of the samples have been run. */
    default void calibrating(int done, int total) {}
  }
}
