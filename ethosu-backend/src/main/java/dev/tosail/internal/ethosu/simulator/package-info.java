/**
 * Runs a decoded command stream, bit for bit. Each operation reads all of its input, and runs to
 * its end before the next. There are no cycle counts.
 */
@NullMarked
package dev.tosail.internal.ethosu.simulator;

import org.jspecify.annotations.NullMarked;
