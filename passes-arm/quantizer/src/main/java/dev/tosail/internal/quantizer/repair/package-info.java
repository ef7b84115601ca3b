/** Finds the layers that need 16 bits, or floats, for the outputs to be accurate. */
@NullMarked
package dev.tosail.internal.quantizer.repair;

import org.jspecify.annotations.NullMarked;
