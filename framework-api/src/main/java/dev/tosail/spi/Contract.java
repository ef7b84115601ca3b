package dev.tosail.spi;

import java.util.List;

/**
 * What a pass relies on and promises. A whole pipeline is checked against these before anything
 * runs. A property holds from the pass that gives it until one that breaks it.
 */
public final class Contract {
  private final Phase phase;
  private final List<Property> needs;
  private final List<Property> gives;
  private final List<Property> breaks;
  private final boolean changesValues;

  private Contract(
      Phase phase,
      List<Property> needs,
      List<Property> gives,
      List<Property> breaks,
      boolean changesValues) {
    this.phase = phase;
    this.needs = needs;
    this.gives = gives;
    this.breaks = breaks;
    this.changesValues = changesValues;
  }

  /**
   * The contract of a pass that keeps values and every property, and joins a phase when it is
   * dropped in.
   */
  public static Contract in(Phase phase) {
    return new Contract(phase, List.of(), List.of(), List.of(), false);
  }

  /** States what must hold before the pass. */
  public Contract needing(Property... properties) {
    return new Contract(phase, List.of(properties), gives, breaks, changesValues);
  }

  /** States what holds after the pass. */
  public Contract giving(Property... properties) {
    return new Contract(phase, needs, List.of(properties), breaks, changesValues);
  }

  /** States what may no longer hold after the pass. */
  public Contract breaking(Property... properties) {
    return new Contract(phase, needs, gives, List.of(properties), changesValues);
  }

  /**
   * States that the pass changes results on purpose, so that the self-check does not compare across
   * it. It must run before the partitioner.
   */
  public Contract changingValues() {
    return new Contract(phase, needs, gives, breaks, true);
  }

  /** The phase that the pass joins when no descriptor names it. */
  public Phase phase() {
    return phase;
  }

  /** What must hold before the pass. */
  public List<Property> needs() {
    return needs;
  }

  /** What holds after the pass. */
  public List<Property> gives() {
    return gives;
  }

  /** What may no longer hold after the pass. */
  public List<Property> breaks() {
    return breaks;
  }

  /** Whether the pass changes results on purpose. */
  public boolean changesValues() {
    return changesValues;
  }
}
