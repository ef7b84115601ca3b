/** Turns the float graph into a quantized one, as the quantizers direct. */
@NullMarked
package dev.tosail.internal.quantizer;

import org.jspecify.annotations.NullMarked;
