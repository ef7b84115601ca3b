/** Runs a compiled file on this computer, from the bytes that the device gets. */
@NullMarked
package dev.tosail.internal.compiler.run;

import org.jspecify.annotations.NullMarked;
