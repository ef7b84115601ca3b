/** Writes the choices into the graph, as quantize and dequantize nodes. */
@NullMarked
package dev.tosail.internal.quantizer.insert;

import org.jspecify.annotations.NullMarked;
