/** What the ATen operators mean, written on the public binding API alone. */
@NullMarked
package dev.tosail.internal.torch.aten;

import org.jspecify.annotations.NullMarked;
