/** Implements the API's services: plugins, pipelines, rewriting, evaluation and IR text. */
@NullMarked
package dev.tosail.internal.core;

import org.jspecify.annotations.NullMarked;
