package dev.tosail.internal.quantizer;

import dev.tosail.ir.Node;
import java.util.Collection;
import java.util.Set;

/**
 * What simulations have settled.
 *
 * @param wide the layers that take 16 bits for accuracy's sake
 * @param roomy whether ranges of 8 bits reach as far as those of 16
 */
record Choice(Set<Node> wide, boolean roomy) {
  static final Choice USUAL = new Choice(Set.of(), false);

  Choice widening(Collection<Node> layers) {
    return new Choice(Set.copyOf(layers), roomy);
  }
}
