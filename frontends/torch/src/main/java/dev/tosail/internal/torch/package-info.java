/** Reads the archives of torch.export.save into functional graphs, without running any Python. */
@NullMarked
package dev.tosail.internal.torch;

import org.jspecify.annotations.NullMarked;
