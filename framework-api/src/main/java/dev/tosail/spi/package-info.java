/** What a plugin implements, and what it gets from the compiler. */
@NullMarked
package dev.tosail.spi;

import org.jspecify.annotations.NullMarked;
