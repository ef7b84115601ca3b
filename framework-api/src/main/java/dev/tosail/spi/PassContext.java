package dev.tosail.spi;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Origin;
import dev.tosail.ir.Tensor;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** All that a pass gets from the compiler. */
public interface PassContext extends PluginContext {
  /**
   * Applies rules until none fires, in topological sweeps that merge duplicates and drop dead
   * nodes. The first rule to answer for a node wins. A replacement that computes codes may leave
   * out their quantization, and is given the replaced node's.
   */
  Graph rewrite(Graph graph, List<Rule> rules);

  /**
   * Maps each node once, in topological order, and merges nothing. This suits a pass that has
   * analysed the whole graph.
   */
  Graph rebuild(Graph graph, Mapper mapper);

  /**
   * The calibration samples, each with a value for each input, which are read as they are asked
   * for. If there are none, {@link #observe} fails the compile.
   */
  List<List<Tensor>> samples();

  /**
   * Runs a graph on each calibration sample, and shows the observer each node's value, also in
   * bodies. Several threads may call it at once.
   */
  void observe(Graph graph, BiConsumer<Node, Tensor> observer);

  /**
   * A function that calls a graph on the interpreter, and gives its outputs. States carry over from
   * call to call. If there are none, several threads may call it at once.
   *
   * @param evaluators how each node is computed, also in bodies. The usual is {@link Node#prepare}
   */
  UnaryOperator<List<Tensor>> caller(Graph graph, Function<Node, Operator.Evaluator> evaluators);

  /**
   * Tells the user something. A refusal reported during a dry run becomes the reason why the node
   * stays on the CPU. So does one reported while quantizing, if the layer's floats keep it there.
   */
  void report(Diagnostic diagnostic);

  /**
   * The user's layers that earlier phases have fused into a layer, and which have no node of their
   * own any more.
   */
  default Set<Origin> fusedInto(Origin layer) {
    return Set.of();
  }

  /**
   * The enabled plugins of a kind: first those that the descriptor does not name, by id, then the
   * others in its order.
   */
  <P extends Plugin> List<Extension<P>> plugins(Class<P> kind);

  /** Chooses each node's replacement in {@link #rebuild}. */
  @FunctionalInterface
  interface Mapper {
    /**
     * A node with the same type as the original.
     *
     * @param original the node in the graph that was analysed
     * @param rebuilt the same operation on the replacements of its inputs, which is the answer that
     *     changes nothing
     * @param b a builder with the original's origin
     */
    Node map(Node original, Node rebuilt, Builder b);
  }
}
