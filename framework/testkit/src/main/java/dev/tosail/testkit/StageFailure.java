package dev.tosail.testkit;

import java.util.Objects;

/** The failure of a stage. Its cause is the failed check, or whatever the compiler threw. */
public final class StageFailure extends AssertionError {
  private static final long serialVersionUID = 1;

  /** The name of the stage. */
  private final String stage;

  StageFailure(String stage, Throwable cause) {
    super(
        "Stage " + stage + " failed: " + Objects.requireNonNullElse(cause.getMessage(), cause),
        cause);
    this.stage = stage;
  }

  /** The name of the stage that failed. */
  public String stage() {
    return stage;
  }
}
