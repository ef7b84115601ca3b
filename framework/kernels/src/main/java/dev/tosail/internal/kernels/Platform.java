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

  static Loops bestLoops() {
    if (!suitsVectors()) {
      return Loops.PLAIN;
    }
    try {
      // By name, because the build compiles that class after the others.
      return Class.forName("dev.tosail.internal.kernels.VectorLoops")
          .asSubclass(Loops.class)
          .getDeclaredConstructor()
          .newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("the kernels were built without their vector loops", e);
    }
  }

  private static boolean suitsVectors() {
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
