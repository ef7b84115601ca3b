/** The steps of a compile, which the front door and the test kit both drive. */
@NullMarked
package dev.tosail.internal.compiler;

import org.jspecify.annotations.NullMarked;
