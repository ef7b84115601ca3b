/** Writes files whole, and only over those that Tosail wrote. */
@NullMarked
package dev.tosail.internal.compiler.output;

import org.jspecify.annotations.NullMarked;
