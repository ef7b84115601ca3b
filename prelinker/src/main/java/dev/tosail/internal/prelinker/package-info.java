/** A step in the build of the distribution. None of it is shipped. */
@NullMarked
package dev.tosail.internal.prelinker;

import org.jspecify.annotations.NullMarked;
