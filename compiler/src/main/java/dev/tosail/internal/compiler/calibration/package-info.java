/** Turns a user's samples into those that set the ranges and those that measure the program. */
@NullMarked
package dev.tosail.internal.compiler.calibration;

import org.jspecify.annotations.NullMarked;
