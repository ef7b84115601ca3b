/** Chooses the scales of weights and biases, and rounds them. */
@NullMarked
package dev.tosail.internal.quantizer.round;

import org.jspecify.annotations.NullMarked;
