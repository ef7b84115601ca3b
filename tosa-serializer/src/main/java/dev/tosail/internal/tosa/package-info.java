/** Graphs to and from TOSA files, and the back end whose programs carry plain TOSA. */
@NullMarked
package dev.tosail.internal.tosa;

import org.jspecify.annotations.NullMarked;
