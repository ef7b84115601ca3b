package dev.tosail.internal.ethosu.simulator;

import dev.tosail.spi.Simulator.Fault;

/** Refuses the modes that no test holds to an outside reference, so that nothing is guessed. */
final class Untested {
  private Untested() {}

  /** The fault for something that an operation does, given as a verb phrase. */
  static Fault mode(String what) {
    return new Fault(what + ", which the simulator does not model");
  }

  static void refuseIf(boolean happens, String what) {
    if (happens) {
      throw mode(what);
    }
  }
}
