/** Chooses the regions that run on the accelerator, and explains what does not. */
@NullMarked
package dev.tosail.internal.partition;

import org.jspecify.annotations.NullMarked;
