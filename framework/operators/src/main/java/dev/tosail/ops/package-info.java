/** The built-in operators on real values, and helpers for writing formulas with them. */
@NullMarked
package dev.tosail.ops;

import org.jspecify.annotations.NullMarked;
