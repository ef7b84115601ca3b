/** The intermediate representation: an immutable graph of typed tensor operations. */
@NullMarked
package dev.tosail.ir;

import org.jspecify.annotations.NullMarked;
