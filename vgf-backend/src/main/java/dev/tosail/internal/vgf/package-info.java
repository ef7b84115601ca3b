/** The back end for VGF: Arm's model converter, and the delegate that holds its file. */
@NullMarked
package dev.tosail.internal.vgf;

import org.jspecify.annotations.NullMarked;
