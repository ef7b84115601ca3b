package dev.tosail.internal.ethosu.stream;

import java.util.List;

/** A tensor that an operation reads or writes. Its size follows from the operation. */
public record FeatureMap(Type type, int zeroPoint, Storage storage) {
  /** The type of the elements. */
  public record Type(int bits, boolean signed) {
    public int bytes() {
      return bits / Byte.SIZE;
    }

    /** The value of a number's low bits. */
    public long wrap(long number) {
      long high = number << -bits;
      return signed ? high >> -bits : high >>> -bits;
    }

    @Override
    public String toString() {
      return (signed ? "int" : "uint") + bits;
    }
  }

  /** Where the elements are. */
  public sealed interface Storage {}

  /**
   * Four tiles in memory, which is how a rolling buffer wraps around. Coordinates restart in each.
   *
   * @param bases of the upper left, upper right, lower left and lower right tile
   * @param leftWidth the columns of the left tiles
   * @param leftHeight the rows of the upper left tile
   * @param rightHeight the rows of the upper right tile
   * @param bricks whether the layout is NHCWB16, in which a row holds all its pixels for 16
   *     channels before the next 16. Otherwise it is NHWC
   * @param strideC the bytes from one row of bricks to the next
   */
  public record Tiles(
      int region,
      List<Long> bases,
      int leftWidth,
      int leftHeight,
      int rightHeight,
      boolean bricks,
      long strideY,
      long strideX,
      long strideC)
      implements Storage {}

  /** A buffer within the U85, through which one operation feeds the next. */
  public record Chained(int buffer) implements Storage {}

  /** One code in a register, which stands for every element. */
  public record Scalar(long code) implements Storage {}

  /** The storage of an output that is not written, since the next operation continues its sums. */
  public record Nowhere() implements Storage {}
}
