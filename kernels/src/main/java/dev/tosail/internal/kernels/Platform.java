package dev.tosail.internal.kernels;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/**
 * What this JVM runs fast. Where it has to emulate vectors or fused arithmetic, they are hundreds
 * of times slower than plain code.
 */
final class Platform {
  static final boolean HAS_FMA = option("UseFMA").equals("true");

  private Platform() {}

  static boolean suitsVectors() {
    return hasModule("jdk.incubator.vector") && HAS_FMA && option("TieredStopAtLevel").equals("4");
  }

  private static boolean hasModule(String name) {
    return ModuleLayer.boot().findModule(name).isPresent();
  }

  /** A HotSpot option's value, or the empty string if this JVM does not tell. */
  private static String option(String name) {
    if (!hasModule("jdk.management")) {
      return "";
    }
    try {
      HotSpotDiagnosticMXBean vm =
          ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
      return vm == null ? "" : vm.getVMOption(name).getValue();
    } catch (IllegalArgumentException unknownOption) {
      return "";
    }
  }
}
