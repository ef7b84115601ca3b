package dev.tosail.internal.ethosu.stream;

/**
 * A place in one of the memory regions, whose bases the driver sets.
 *
 * @param offset in bytes from the region's base
 */
public record Address(int region, long offset) {
  /** The weights and other constants. */
  public static final int CONSTANTS = 0;

  /** The working memory. */
  public static final int SCRATCH = 1;

  /** The cache in dedicated SRAM, in the memory modes that have one. */
  public static final int FAST_SCRATCH = 2;

  /** The NPU's own memory, which is numbered after the eight regions that the driver can set. */
  public static final int INTERNAL = 8;

  public Address plus(long bytes) {
    return new Address(region, offset + bytes);
  }

  /** A run of bytes. */
  public record Range(Address start, long bytes) {}
}
