/** The library's front door. Start at {@link dev.tosail.compiler.Tosail}. */
@NullMarked
package dev.tosail.compiler;

import org.jspecify.annotations.NullMarked;
