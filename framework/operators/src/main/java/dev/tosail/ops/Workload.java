package dev.tosail.ops;

import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;

/** How much work a float graph is. A budget in these terms gives the same result on any machine. */
public final class Workload {
  private static final long PRODUCTS_PER_ELEMENT = 64;
  private static final long PRODUCTS_PER_NODE = 100_000;

  private Workload() {}

  /** How many products a node computes. */
  public static long products(Node node) {
    if (node.op() instanceof Convolution || node.op() instanceof Linear) {
      Shape weights = node.input(1).shape();
      return (long) node.shape().size() * weights.size(1, weights.rank());
    }
    return node.op() instanceof MatMul || node.op() instanceof WeightedMean
        ? (long) node.shape().size() * node.input(0).shape().dim(-1)
        : 0;
  }

  /** How many runs of a graph take as long as some products. */
  public static long runsWithin(long products, Graph graph) {
    long each =
        graph.nodes().stream()
            .filter(node -> !node.inputs().isEmpty())
            .mapToLong(
                node ->
                    products(node)
                        + PRODUCTS_PER_ELEMENT * node.types().get(0).shape().size()
                        + PRODUCTS_PER_NODE)
            .sum();
    return products / Math.max(1, each);
  }
}
