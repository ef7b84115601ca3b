package dev.tosail.ir;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.List;

/** Runs one of two graphs. The first operand is one boolean, and the graphs take the others. */
public record Branch(Graph then, Graph otherwise) implements Nested {
  @Override
  public List<TensorType> inferAll(List<TensorType> in) {
    checkArgument(isCondition(in.subList(0, 1)), "the condition must be one boolean");
    List<TensorType> results = Node.typesOf(then.results());
    checkArgument(
        results.equals(Node.typesOf(otherwise.results())), "the branches give different types");
    requireTaken(in.subList(1, in.size()), bodies());
    return results;
  }

  static boolean isCondition(List<TensorType> types) {
    return types.size() == 1
        && types.get(0).dtype() == DType.BOOL
        && types.get(0).shape().size() == 1;
  }

  static void requireTaken(List<TensorType> in, List<Graph> bodies) {
    for (Graph body : bodies) {
      List<TensorType> taken = Node.typesOf(body.sources());
      checkArgument(in.equals(taken), "a body takes %s", taken);
    }
  }

  @Override
  public List<Tensor> run(List<Tensor> in, List<Evaluator> bodies) {
    return bodies.get(in.get(0).longs()[0] != 0 ? 0 : 1).run(passed(in));
  }

  @Override
  public List<Graph> bodies() {
    return List.of(then, otherwise);
  }

  @Override
  public Nested withBodies(List<Graph> bodies) {
    return new Branch(bodies.get(0), bodies.get(1));
  }
}
