package dev.tosail.compiler;

import java.time.Duration;

/** Follows a compile as it runs. Any thread may call it. */
public interface CompileListener {
  /** Some of the calibration samples have run. */
  default void calibrating(int done, int total) {}

  /** Something slow has begun, such as installing Vela. */
  default void notice(String message) {}

  /** A pass or another step has ended. Steps may overlap, and a pass runs once for each region. */
  default void finished(String step, Duration took) {}
}
