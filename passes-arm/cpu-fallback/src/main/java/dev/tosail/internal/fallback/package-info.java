/** Turns what stays on the CPU into calls of the runtime's portable kernels. */
@NullMarked
package dev.tosail.internal.fallback;

import org.jspecify.annotations.NullMarked;
