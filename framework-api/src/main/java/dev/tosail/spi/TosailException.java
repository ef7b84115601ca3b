package dev.tosail.spi;

/** A failure that the user can act on. It is shown as its message alone, without a stack trace. */
public final class TosailException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /**
   * A failure in three parts, each without a full stop.
   *
   * @param subject the file, layer or plugin at fault
   * @param cause what is wrong with it
   * @param remedy what to do about it, as a sentence
   */
  public TosailException(Object subject, String cause, String remedy) {
    super(subject + ": " + cause + ". " + remedy + ".");
  }

  /** Like the plain failure, and keeps what was caught for a debug log. */
  public TosailException(Object subject, String cause, String remedy, Throwable caught) {
    this(subject, cause, remedy);
    initCause(caught);
  }
}
