/** Gathers what a compile did, layer by layer, and writes it as JSON and as a page. */
@NullMarked
package dev.tosail.internal.compiler.report;

import org.jspecify.annotations.NullMarked;
