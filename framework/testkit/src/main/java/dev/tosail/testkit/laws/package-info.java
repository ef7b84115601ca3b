/** Generators of valid graphs, and the laws that a plugin's test inherits. */
@NullMarked
package dev.tosail.testkit.laws;

import org.jspecify.annotations.NullMarked;
