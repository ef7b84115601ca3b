package dev.tosail.spi;

import com.google.common.collect.ImmutableSortedSet;
import java.util.Set;

/**
 * What a program is compiled for.
 *
 * @param name as on the command line, such as {@code ethos-u85-256}
 * @param tosaVersion such as {@code 1.0}
 * @param features open tags, which plugins and descriptors test: TOSA's profiles and extensions
 *     ({@code int}, {@code int16}), and the hardware ({@code ethos-u}, {@code u55}, {@code u85})
 */
public record Target(String name, String tosaVersion, Set<String> features) {
  /** Copies the features. */
  public Target {
    features = ImmutableSortedSet.copyOf(features);
  }

  /** Whether the target has a feature. */
  public boolean has(String feature) {
    return features.contains(feature);
  }

  @Override
  public String toString() {
    return name;
  }
}
