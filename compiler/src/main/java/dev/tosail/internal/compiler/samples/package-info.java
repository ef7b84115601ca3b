/** Reads a model's inputs from the files that users have: NumPy's, PyTorch's, and photos. */
@NullMarked
package dev.tosail.internal.compiler.samples;

import org.jspecify.annotations.NullMarked;
