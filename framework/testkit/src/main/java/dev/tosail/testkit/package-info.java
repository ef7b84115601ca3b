/** Staged pipelines that compile a model and check each step. */
@NullMarked
package dev.tosail.testkit;

import org.jspecify.annotations.NullMarked;
