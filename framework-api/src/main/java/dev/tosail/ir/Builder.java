package dev.tosail.ir;

import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/**
 * Makes nodes that share an origin. A rule gets one with the origin of the node that it rewrites.
 */
public final class Builder {
  private final Origin origin;
  private final ToIntFunction<Node> uses;

  /** A builder for a new graph. */
  public Builder(Origin origin) {
    this(origin, node -> 1);
  }

  /** A builder within a rewrite, which knows how often each node is used. */
  public Builder(Origin origin, ToIntFunction<Node> uses) {
    this.origin = origin;
    this.uses = uses;
  }

  /** The same builder with another origin. */
  public Builder at(Origin other) {
    return new Builder(other, uses);
  }

  /**
   * Whether a node is read once, and is no result of the graph. The answer may be one sweep old:
   * let it guide profit, never correctness.
   */
  public boolean hasOneUse(Node node) {
    return uses.applyAsInt(node) == 1;
  }

  /** A node of the types that the operator infers. */
  public Node add(Operator op, Node... inputs) {
    return add(op, List.of(inputs));
  }

  /** A node of the types that the operator infers. */
  public Node add(Operator op, List<Node> inputs) {
    List<TensorType> inferred = Node.infer(op, inputs);
    return new Node(op, inputs, inferred, origin, inferred);
  }

  /** A node whose result is held like another tensor: with its element kind and quantization. */
  public Node addLike(TensorType like, Operator op, Node... inputs) {
    List<TensorType> inferred = Node.infer(op, List.of(inputs));
    List<TensorType> types = List.of(like.withShape(inferred.get(0).shape()));
    return new Node(op, List.of(inputs), types, origin, inferred);
  }

  /** A node for each result of a node: the node itself, if it has one. */
  public List<Node> results(Node node) {
    int count = node.types().size();
    return count == 1
        ? List.of(node)
        : IntStream.range(0, count).mapToObj(i -> add(new Result(i), node)).toList();
  }

  /** An input of a graph. */
  public Node input(String name, TensorType type) {
    return add(new Input(name, type));
  }

  /** A constant. */
  public Node constant(Tensor value) {
    return add(new Constant(value));
  }

  /** Real values rounded to the element kind and quantization of a type. */
  public Node quantize(Node values, TensorType like) {
    return addLike(like, Conversion.QUANTIZE, values);
  }

  /** The floats that a node stands for: the node itself, unless it is quantized. */
  public Node dequantize(Node node) {
    return node.type().isQuantized() ? add(Conversion.DEQUANTIZE, node) : node;
  }
}
