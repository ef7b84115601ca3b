/** The back end for Ethos-U NPUs: their limits, Vela, and the delegate's blob. */
@NullMarked
package dev.tosail.internal.ethosu;

import org.jspecify.annotations.NullMarked;
