package dev.tosail.internal.torch.aten;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Linear;
import dev.tosail.ops.Unary;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * One step of a recurrent layer. Gates with the same activation are computed together, and apart
 * from the others: so each group has a range of its own, and ends in a table that the NPU applies
 * as it writes the sum.
 */
final class RecurrentCell {
  /** The kinds of cell, and how many blocks of rows their weights have. */
  enum Kind {
    TANH(1),
    RELU(1),
    GRU(3),
    LSTM(4);

    private final int gates;

    Kind(int gates) {
      this.gates = gates;
    }
  }

  /** The weights and bias with which the input or the hidden state feeds all gates. */
  record Projection(Node weights, Optional<Node> bias) {}

  private final Builder b;
  private final Kind kind;
  private final Projection input;
  private final Projection hidden;
  private final int width;
  private final Map<List<Integer>, List<Node>> hiddenParameters = new HashMap<>();

  RecurrentCell(Builder b, Kind kind, Projection input, Projection hidden) {
    this.b = b;
    this.kind = kind;
    this.input = input;
    this.hidden = hidden;
    this.width = input.weights.shape().dim(0) / kind.gates;
  }

  /** The blocks of each group. PyTorch orders them r, z, n in a GRU, and i, f, g, o in an LSTM. */
  private List<List<Integer>> groups() {
    return switch (kind) {
      case TANH, RELU -> List.of(List.of(0));
      case GRU -> List.of(List.of(0, 1), List.of(2));
      case LSTM -> List.of(List.of(0, 1, 3), List.of(2));
    };
  }

  /** What the input adds to each group of gates, for any number of steps at once. */
  List<Node> project(Node x) {
    List<Node> projected = new ArrayList<>();
    for (List<Integer> group : groups()) {
      Node bias = rows(bias(input), group);
      if (!isGated(group)) {
        bias = b.add(Binary.ADD, bias, rows(bias(hidden), group));
      }
      projected.add(b.add(new Linear(), x, rows(input.weights, group), bias));
    }
    return projected;
  }

  /** The next state, from one step of the projected input. The hidden state comes first. */
  List<Node> step(List<Node> projected, List<Node> state) {
    Node h = state.get(0);
    Node first = sum(projected.get(0), recur(h, 0));
    return switch (kind) {
      case TANH -> List.of(b.add(Unary.TANH, first));
      case RELU -> List.of(b.add(Clamp.RELU, first));
      case GRU -> {
        Node gates = b.add(Unary.SIGMOID, first);
        Node fresh = b.add(Unary.TANH, sum(projected.get(1), gated(gates, 0, recur(h, 1))));
        yield List.of(sum(fresh, gated(gates, 1, b.add(Binary.SUBTRACT, h, fresh))));
      }
      case LSTM -> {
        Node gates = b.add(Unary.SIGMOID, first);
        Node fresh = b.add(Unary.TANH, sum(projected.get(1), recur(h, 1)));
        Node cell = sum(gated(gates, 0, fresh), gated(gates, 1, state.get(1)));
        yield List.of(gated(gates, 2, b.add(Unary.TANH, cell)), cell);
      }
    };
  }

  /** Whether a gate scales the hidden state's share, whose bias can then not join the input's. */
  private boolean isGated(List<Integer> group) {
    return kind == Kind.GRU && group.contains(2);
  }

  /** What the hidden state adds to a group of gates. */
  private Node recur(Node h, int index) {
    List<Node> parameters =
        hiddenParameters.computeIfAbsent(
            groups().get(index),
            group ->
                List.of(
                    rows(hidden.weights, group),
                    isGated(group) && hidden.bias.isPresent()
                        ? rows(hidden.bias.get(), group)
                        : zeros(b, Shape.of(group.size() * width))));
    Node share = b.add(new Linear(), h, parameters.get(0), parameters.get(1));
    return isZero(h) && isZero(parameters.get(1)) ? zeros(b, share.shape()) : share;
  }

  // Most layers start from zeros, and then half of the first step falls away.
  private Node sum(Node x, Node y) {
    return isZero(y) ? x : b.add(Binary.ADD, x, y);
  }

  private Node gated(Node gates, int index, Node x) {
    int last = gates.shape().rank() - 1;
    return isZero(x)
        ? x
        : b.add(Binary.MULTIPLY, Formulas.slice(b, gates, last, index * width, width), x);
  }

  private Node rows(Node parameter, List<Integer> blocks) {
    IntStream picked =
        blocks.stream().flatMapToInt(i -> IntStream.range(i * width, (i + 1) * width));
    return Formulas.concat(b, Indexing.stretches(b, parameter, 0, picked), 0);
  }

  private Node bias(Projection projection) {
    return projection.bias.orElseGet(() -> zeros(b, Shape.of(kind.gates * width)));
  }

  static Node zeros(Builder b, Shape shape) {
    return b.constant(Tensor.filled(TensorType.of(DType.FLOAT32, shape), 0));
  }

  static boolean isZero(Node x) {
    return x.constant()
        .map(Tensor::borrowFloats)
        .filter(values -> IntStream.range(0, values.length).allMatch(i -> values[i] == 0))
        .isPresent();
  }
}
