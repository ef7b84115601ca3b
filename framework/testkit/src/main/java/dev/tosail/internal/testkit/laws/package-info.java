/** Builds, shrinks and searches generated graphs. */
@NullMarked
package dev.tosail.internal.testkit.laws;

import org.jspecify.annotations.NullMarked;
