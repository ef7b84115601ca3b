/** Equivalent forms of TOSA that an Ethos-U runs faster. */
@NullMarked
package dev.tosail.internal.tuning;

import org.jspecify.annotations.NullMarked;
