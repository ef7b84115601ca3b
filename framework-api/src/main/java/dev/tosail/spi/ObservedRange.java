package dev.tosail.spi;

import dev.tosail.ir.DType;
import dev.tosail.ir.Node;

/**
 * The values that a scale is chosen for.
 *
 * @param node constant weights, or one of the activations that share the scale
 * @param dtype the kind of the codes
 * @param low the lowest of the values, or 0 if none is negative
 * @param high the highest of the values, or 0 if none is positive
 */
public record ObservedRange(Node node, DType dtype, double low, double high) {}
