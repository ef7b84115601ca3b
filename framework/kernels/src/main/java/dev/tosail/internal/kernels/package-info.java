/** Numeric loops on plain arrays. Nothing here knows of graphs. */
@NullMarked
package dev.tosail.internal.kernels;

import org.jspecify.annotations.NullMarked;
