/** Changes a float graph so that ranges can hold its values, and keeps its outputs. */
@NullMarked
package dev.tosail.internal.quantizer.rewrite;

import org.jspecify.annotations.NullMarked;
