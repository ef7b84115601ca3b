/** Holds each delegate's run on the back end's simulator to the TOSA that it was compiled from. */
@NullMarked
package dev.tosail.internal.compiler.delegates;

import org.jspecify.annotations.NullMarked;
