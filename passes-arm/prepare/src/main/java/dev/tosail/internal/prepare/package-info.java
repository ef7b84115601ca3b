/** Brings the float graph into the forms that quantize and lower best. */
@NullMarked
package dev.tosail.internal.prepare;

import org.jspecify.annotations.NullMarked;
