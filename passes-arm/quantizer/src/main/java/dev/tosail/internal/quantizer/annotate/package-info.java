/** Asks the quantizers and the user's settings how each tensor is to be quantized. */
@NullMarked
package dev.tosail.internal.quantizer.annotate;

import org.jspecify.annotations.NullMarked;
