/** Cancels the transposes around operators that work in any axis order. */
@NullMarked
package dev.tosail.internal.permuteremoval;

import org.jspecify.annotations.NullMarked;
