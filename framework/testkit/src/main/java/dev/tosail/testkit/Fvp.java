package dev.tosail.testkit;

import java.nio.file.Path;
import java.time.Duration;

/**
 * A Corstone FVP to run a program on. The protocol has been tested only against a scripted
 * stand-in, and has not met a real FVP.
 *
 * @param simulator the executable: a Corstone-300 for an Ethos-U55, or a Corstone-320 for an
 *     Ethos-U85
 * @param runner the ELF file of ExecuTorch's runner, built with semihosting for the same NPU
 * @param timeLimit after which the simulator stops, in whole seconds
 * @param tolerance how far the outputs may be from the quantized model's
 */
public record Fvp(Path simulator, Path runner, Duration timeLimit, Tolerance tolerance) {
  /** An FVP with a time limit of two minutes, and {@link Tolerance#COMPILED}. */
  public static Fvp of(Path simulator, Path runner) {
    return new Fvp(simulator, runner, Duration.ofMinutes(2), Tolerance.COMPILED);
  }

  /** With another time limit. */
  public Fvp withTimeLimit(Duration limit) {
    return new Fvp(simulator, runner, limit, tolerance);
  }

  /** With another tolerance. */
  public Fvp withTolerance(Tolerance other) {
    return new Fvp(simulator, runner, timeLimit, other);
  }
}
