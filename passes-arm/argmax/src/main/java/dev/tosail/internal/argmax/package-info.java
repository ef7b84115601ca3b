/** All that argmax needs to run on an NPU: its forms, its quantization and its limits. */
@NullMarked
package dev.tosail.internal.argmax;

import org.jspecify.annotations.NullMarked;
