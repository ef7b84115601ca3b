/** TOSA's operators, which compute on stored integers. Activations are in NHWC order. */
@NullMarked
package dev.tosail.ops.tosa;

import org.jspecify.annotations.NullMarked;
