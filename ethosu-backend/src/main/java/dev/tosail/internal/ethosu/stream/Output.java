package dev.tosail.internal.ethosu.stream;

import java.util.List;
import java.util.Optional;

/**
 * What becomes of an operation's sums: they are scaled, moved to the zero point, clamped, looked up
 * and stored, in that order.
 *
 * @param extent the size before transposition
 * @param scale the factor of all channels, or only the rounding if each channel has its own
 */
public record Output(
    FeatureMap map,
    Extent extent,
    Scale scale,
    Optional<ChannelScales> channelScales,
    Optional<Clamp> clamp,
    Optional<Table> table,
    Transposition transposition,
    Reversal reversal) {
  /**
   * A record of 10 bytes for each channel: a bias, a multiplier and a shift.
   *
   * @param streams to which the channels are dealt in turn
   */
  public record ChannelScales(List<Address.Range> streams, int biasBytes, int multiplierBytes) {}

  /** The lowest and the highest code. */
  public record Clamp(long min, long max) {}

  /**
   * A lookup table in the internal memory. For 8-bit indices it has 256 entries of the output's
   * type. For 16-bit ones it has 512 pairs of a base and a slope.
   */
  public record Table(Address address, FeatureMap.Type index) {}

  /** The order in which the axes are stored. */
  public enum Transposition {
    HWC,
    WHC,
    HCW,
    WCH,
    CHW,
    CWH;

    /** Which of height, width and depth, counted from 0, is stored as one of them. */
    public int source(int axis) {
      return HWC.name().indexOf(name().charAt(axis));
    }
  }

  /** The axis that is stored backwards. */
  public enum Reversal {
    NONE,
    H,
    W,
    C
  }

  @Override
  public String toString() {
    return map.type()
        + extent.toString()
        + (table.isPresent() ? ", table" : "")
        + (transposition == Transposition.HWC ? "" : ", transposed to " + transposition)
        + (reversal == Reversal.NONE ? "" : ", reversed in " + reversal);
  }
}
