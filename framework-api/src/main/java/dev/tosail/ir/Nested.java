package dev.tosail.ir;

import java.util.List;

/**
 * Control flow: an operator that owns closed graphs. All its bodies take the same sources, which on
 * entry are its last operands.
 */
public sealed interface Nested extends Operator permits Branch, Loop {
  /** The graphs, which read nothing but their own inputs. */
  List<Graph> bodies();

  /** The same operator around other graphs. */
  Nested withBodies(List<Graph> bodies);

  /** Computes the results, given a way to run each body. */
  List<Tensor> run(List<Tensor> in, List<Evaluator> bodies);

  /** Of all operands, those that the bodies are entered with. */
  default <T> List<T> passed(List<T> operands) {
    return operands.subList(operands.size() - bodies().get(0).sources().size(), operands.size());
  }

  @Override
  default List<Tensor> evalAll(List<Tensor> in) {
    return run(in, bodies().stream().<Evaluator>map(body -> body::evaluate).toList());
  }

  @Override
  default boolean onCodes() {
    return true;
  }
}
