package dev.tosail.internal.ethosu;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import dev.tosail.spi.Target;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A family of NPUs, and the reference board that Vela plans it for. No memory mode here uses the
 * fast scratch, which lies at address 0 in firmware that does not define it.
 */
enum Npu {
  U55(List.of(32, 64, 128, 256), "Ethos_U55_High_End_Embedded", "Shared_Sram"),
  U65(List.of(256, 512), "Ethos_U65_High_End", "Sram_Only"),
  U85(List.of(128, 256, 512, 1024, 2048), "Ethos_U85_SYS_DRAM_Mid", "Sram_Only");

  private static final String FEATURE = "ethos-u";

  private final ImmutableList<Integer> macs;
  private final String systemConfig;
  private final String memoryMode;

  Npu(List<Integer> macs, String systemConfig, String memoryMode) {
    this.macs = ImmutableList.copyOf(macs);
    this.systemConfig = systemConfig;
    this.memoryMode = memoryMode;
  }

  /** The family of a target, if it is an Ethos-U. */
  static Optional<Npu> of(Target target) {
    return Arrays.stream(values())
        .filter(npu -> target.has(FEATURE) && target.has(npu.feature()))
        .reduce((older, newer) -> newer);
  }

  /** The U65 is a U55 with wider buses: it has the same operators, limits and feature. */
  boolean isLikeU55() {
    return this != U85;
  }

  Stream<Target> targets() {
    Set<String> features =
        ImmutableSet.of(
            "int", "int16", "int4", FEATURE, feature(), isLikeU55() ? U55.feature() : "cf");
    return macs.stream()
        .map(size -> new Target("ethos-" + feature() + "-" + size, "1.0", features));
  }

  String systemConfig() {
    return systemConfig;
  }

  String memoryMode() {
    return memoryMode;
  }

  private String feature() {
    return name().toLowerCase(Locale.ROOT);
  }

  @Override
  public String toString() {
    return "Ethos-" + name();
  }
}
