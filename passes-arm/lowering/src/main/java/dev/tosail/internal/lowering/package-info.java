/** Turns quantized nodes into TOSA operators on their codes. */
@NullMarked
package dev.tosail.internal.lowering;

import org.jspecify.annotations.NullMarked;
