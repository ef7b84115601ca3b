package dev.tosail.spi;

import dev.tosail.ir.Graph;

/**
 * A transformation of a whole graph. Dropped in as a jar, it joins the phase that its contract
 * names.
 */
public interface Pass extends Plugin {
  /** Where the pass may run. By default it joins {@link Phase#PREPARE}, and needs nothing. */
  default Contract contract() {
    return Contract.in(Phase.PREPARE);
  }

  /** Returns a graph with the same signature, usually through {@link PassContext#rewrite}. */
  Graph run(Graph graph, PassContext context);
}
