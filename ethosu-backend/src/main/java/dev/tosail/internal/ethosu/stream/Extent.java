package dev.tosail.internal.ethosu.stream;

import static com.google.common.base.Preconditions.checkArgument;

/** The size of a feature map. The NPU has no batch axis. */
public record Extent(int height, int width, int depth) {
  private static final int MOST_ELEMENTS = 1 << 28;

  public Extent {
    checkArgument(
        height >= 0 && width >= 0 && (long) height * width * depth <= MOST_ELEMENTS,
        "a feature map has the size %sx%sx%s",
        height,
        width,
        depth);
  }

  public int size() {
    return height * width * depth;
  }

  @Override
  public String toString() {
    return "[" + height + ", " + width + ", " + depth + "]";
  }
}
