/** What the built-in operators share. */
@NullMarked
package dev.tosail.internal.ops;

import org.jspecify.annotations.NullMarked;
