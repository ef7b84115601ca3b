/** Chooses the axis orders that move the fewest bytes. */
@NullMarked
package dev.tosail.internal.transposes;

import org.jspecify.annotations.NullMarked;
