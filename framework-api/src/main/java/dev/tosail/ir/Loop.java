package dev.tosail.ir;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.List;

/** Replaces its operands by what the body makes of them, for as long as the condition holds. */
public record Loop(Graph condition, Graph body) implements Nested {
  /** Keeps a compile from hanging. The program has no such limit. */
  private static final int MOST_TURNS = 10_000;

  @Override
  public List<TensorType> inferAll(List<TensorType> in) {
    checkArgument(
        Branch.isCondition(Node.typesOf(condition.results())), "the condition must be one boolean");
    checkArgument(in.equals(Node.typesOf(body.results())), "the body must give what it takes");
    Branch.requireTaken(in, bodies());
    return in;
  }

  @Override
  public List<Tensor> run(List<Tensor> in, List<Evaluator> bodies) {
    List<Tensor> carried = in;
    for (int turn = 0; bodies.get(0).run(carried).get(0).longs()[0] != 0; turn++) {
      checkArgument(
          turn < MOST_TURNS,
          "it has not ended after %s turns, as happens if its condition waits for a change that"
              + " is rounded away",
          MOST_TURNS);
      carried = bodies.get(1).run(carried);
    }
    return carried;
  }

  @Override
  public List<Graph> bodies() {
    return List.of(condition, body);
  }

  @Override
  public Nested withBodies(List<Graph> bodies) {
    return new Loop(bodies.get(0), bodies.get(1));
  }
}
