/** Runs the float graph on the samples, and keeps statistics of its tensors. */
@NullMarked
package dev.tosail.internal.quantizer.observe;

import org.jspecify.annotations.NullMarked;
