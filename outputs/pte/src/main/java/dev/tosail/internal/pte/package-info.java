/** Writes and reads the programs that the ExecuTorch runtime loads. */
@NullMarked
package dev.tosail.internal.pte;

import org.jspecify.annotations.NullMarked;
