package dev.tosail.internal.cli;

/** What the command exits with. */
final class ExitStatus {
  static final int SUCCESS = 0;
  static final int FAILURE = 1;
  static final int USAGE = 2;
  static final int ON_CPU = 3;

  private ExitStatus() {}
}
