/**
 * Decodes an Ethos-U command stream to typed records. The families give the same work different
 * registers, and that difference ends here.
 */
@NullMarked
package dev.tosail.internal.ethosu.stream;

import org.jspecify.annotations.NullMarked;
