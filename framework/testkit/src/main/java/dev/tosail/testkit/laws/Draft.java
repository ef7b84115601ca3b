package dev.tosail.testkit.laws;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import java.util.ArrayList;
import java.util.List;

/** A graph that is being generated, with a value for each node, and the source of every choice. */
public interface Draft {
  /**
   * An earlier node, usually the latest, or a new input. It holds float32, or int8 in a TOSA graph.
   * Quantized graphs are drafted in float32 and quantized afterwards.
   */
  Node operand();

  /** Like {@link #operand()}, with a number of axes. */
  Node operand(int rank);

  /** An earlier node, a new input or a constant that has the type of a node. */
  Node like(Node node);

  /** A new input with random values. */
  Node input(TensorType type);

  /** A constant with random values. Now and then it is an earlier one of that type. */
  Node constant(TensorType type);

  /** A builder for the step's nodes, to use with {@link Formulas}. */
  Builder builder();

  /** A node of the type that the operator infers. */
  default Node add(Operator op, Node... inputs) {
    return builder().add(op, inputs);
  }

  /** What a node computes from the graph's inputs. */
  Tensor valueOf(Node node);

  /** A whole number between two others, both included. */
  int between(int low, int high);

  /** A small size for an axis, often 1. It shrinks. */
  int size();

  /** True once in so many times. */
  default boolean oneIn(int times) {
    return between(1, times) == 1;
  }

  /** One of some choices. */
  default <T> T oneOf(List<T> choices) {
    return choices.get(between(0, choices.size() - 1));
  }

  /** One of a node's axes. */
  default int axisOf(Node node) {
    return between(0, node.shape().rank() - 1);
  }

  /** An order of axes. */
  default Permutation permutation(int rank) {
    List<Integer> axes = new ArrayList<>();
    for (int axis = 0; axis < rank; axis++) {
      axes.add(between(0, axis), axis);
    }
    return new Permutation(axes);
  }
}
