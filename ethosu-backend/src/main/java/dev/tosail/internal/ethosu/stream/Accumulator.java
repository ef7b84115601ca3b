package dev.tosail.internal.ethosu.stream;

import java.util.Optional;

/**
 * Where an operation's sums begin, and how wide they are.
 *
 * @param kept whether they continue those of the operation before
 * @param initial the feature map that they begin with, if any
 */
public record Accumulator(int bits, boolean kept, Optional<FeatureMap> initial) {}
