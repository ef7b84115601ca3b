/** The tosail command. */
@NullMarked
package dev.tosail.internal.cli;

import org.jspecify.annotations.NullMarked;
