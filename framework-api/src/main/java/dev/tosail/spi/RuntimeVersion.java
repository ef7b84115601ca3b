package dev.tosail.spi;

import java.util.Comparator;

/** A release of ExecuTorch, such as 1.2. */
public record RuntimeVersion(int major, int minor) implements Comparable<RuntimeVersion> {
  /** The oldest release that loads any of Tosail's programs. */
  public static final RuntimeVersion OLDEST = new RuntimeVersion(1, 0);

  private static final Comparator<RuntimeVersion> ORDER =
      Comparator.comparingInt(RuntimeVersion::major).thenComparingInt(RuntimeVersion::minor);

  @Override
  public int compareTo(RuntimeVersion other) {
    return ORDER.compare(this, other);
  }

  @Override
  public String toString() {
    return major + "." + minor;
  }
}
