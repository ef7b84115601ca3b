/** What the test pipelines are made of. */
@NullMarked
package dev.tosail.internal.testkit;

import org.jspecify.annotations.NullMarked;
