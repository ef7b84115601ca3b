/** Decides which tensors share a range, and chooses its scale and zero point. */
@NullMarked
package dev.tosail.internal.quantizer.ranges;

import org.jspecify.annotations.NullMarked;
