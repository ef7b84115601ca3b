/** Cross-layer equalization, which gives the channels of a tensor like magnitudes. */
@NullMarked
package dev.tosail.internal.quantizer.equalize;

import org.jspecify.annotations.NullMarked;
