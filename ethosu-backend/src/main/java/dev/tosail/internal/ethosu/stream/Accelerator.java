package dev.tosail.internal.ethosu.stream;

import static com.google.common.base.Preconditions.checkArgument;

/**
 * The NPU that a stream was compiled for.
 *
 * @param macs its products per cycle
 */
public record Accelerator(Family family, int macs) {
  /** The families, in the order of their product numbers. */
  public enum Family {
    U55(32, 256, 1),
    U65(256, 512, 2),
    U85(128, 2048, 4);

    private final int fewestMacs;
    private final int mostMacs;
    private final int dmaQueue;

    Family(int fewestMacs, int mostMacs, int dmaQueue) {
      this.fewestMacs = fewestMacs;
      this.mostMacs = mostMacs;
      this.dmaQueue = dmaQueue;
    }
  }

  public Accelerator {
    checkArgument(macs >= family.fewestMacs && macs <= family.mostMacs, "it is for an unknown NPU");
  }

  /** The NPU of the driver's configuration word. */
  static Accelerator of(int configuration) {
    return new Accelerator(
        Registers.choose(configuration >>> 28, "product", Family.values()),
        1 << (configuration & 0xf));
  }

  /** How many transfers can be under way. One more waits for the oldest. */
  public int dmaQueue() {
    return family.dmaQueue;
  }

  /** How many weight decoders share a convolution's output channels. */
  public int decoders() {
    return macs < 512 ? 1 : macs == 512 ? 2 : 4;
  }

  /** Where the lookup tables begin in the internal memory, whose last 2 KB they are. */
  int tableAddress() {
    return family == Family.U85 ? 0 : 1024 * (macs <= 64 ? 14 : macs == 128 ? 22 : 46);
  }

  /** The size of the internal memory that a transfer can reach. */
  public int internalBytes() {
    return tableAddress() + 2048;
  }

  /** Whether an operation without a table takes the tables' memory for its own buffers. */
  public boolean overwritesTables() {
    return macs <= 64;
  }

  @Override
  public String toString() {
    return "Ethos-" + family + "-" + macs;
  }
}
