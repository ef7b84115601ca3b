/** Writes a program, its interface and a golden call as C. */
@NullMarked
package dev.tosail.internal.compiler.firmware;

import org.jspecify.annotations.NullMarked;
