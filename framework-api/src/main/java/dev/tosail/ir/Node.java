package dev.tosail.ir;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * One operation on the results of other nodes. Nodes are immutable, well typed by construction, and
 * compare by identity.
 */
public final class Node {
  private final Operator op;
  private final List<Node> inputs;
  private final List<TensorType> types;
  private final Origin origin;
  private final boolean dependsOnInput;

  /**
   * A node with chosen result types, which may add quantization to those that the operator infers.
   *
   * @throws IllegalArgumentException if the operands or the types do not fit the operator
   */
  public Node(Operator op, List<Node> inputs, List<TensorType> types, Origin origin) {
    this(op, inputs, types, origin, infer(op, inputs));
  }

  /** For a caller that knows what the operator infers. */
  Node(
      Operator op,
      List<Node> inputs,
      List<TensorType> types,
      Origin origin,
      List<TensorType> inferred) {
    this.op = op;
    this.inputs = List.copyOf(inputs);
    this.types = List.copyOf(types);
    this.origin = origin;
    this.dependsOnInput = op instanceof Input || Iterables.any(inputs, Node::dependsOnInput);
    boolean allFit = types.size() == inferred.size();
    for (int i = 0; allFit && i < types.size(); i++) {
      allFit = fits(types.get(i), inferred.get(i));
    }
    if (!allFit) {
      throw new IllegalArgumentException(op.mnemonic() + " gives " + inferred + ", not " + types);
    }
  }

  static List<TensorType> infer(Operator op, List<Node> inputs) {
    List<TensorType> in =
        op instanceof Result && inputs.size() == 1 ? inputs.get(0).types : typesOf(inputs);
    try {
      return op.inferAll(presented(op, in));
    } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
      String cause =
          e instanceof IllegalArgumentException
              ? e.getMessage()
              : "an operand or an axis is missing";
      throw new IllegalArgumentException(op.mnemonic() + " cannot take " + in + ": " + cause, e);
    }
  }

  private boolean fits(TensorType type, TensorType inferred) {
    return type.equals(inferred)
        || (!(op instanceof Input || op instanceof Constant)
            && inferred.equals(op.onCodes() ? type.codes() : type.values()));
  }

  /** The type of each of some nodes with one result. */
  public static List<TensorType> typesOf(List<Node> nodes) {
    return List.copyOf(Lists.transform(nodes, Node::type));
  }

  /** The operator. */
  public Operator op() {
    return op;
  }

  /** The nodes that this one reads. */
  public List<Node> inputs() {
    return inputs;
  }

  /** One of the nodes that this one reads. */
  public Node input(int index) {
    return inputs.get(index);
  }

  /** The types of all results. */
  public List<TensorType> types() {
    return types;
  }

  /** The type of the only result. */
  public TensorType type() {
    checkArgument(types.size() == 1, "%s has several results: read them through Result", this);
    return types.get(0);
  }

  /** The shape of the only result. */
  public Shape shape() {
    return type().shape();
  }

  /** Where in the user's model this node comes from. */
  public Origin origin() {
    return origin;
  }

  /** The value, if this node is a constant. */
  public Optional<Tensor> constant() {
    return op instanceof Constant c ? Optional.of(c.value()) : Optional.empty();
  }

  /** Whether an {@link Input} lies behind this node. If not, its value is known when compiling. */
  public boolean dependsOnInput() {
    return dependsOnInput;
  }

  /** The same operation on other inputs: this very node, if they are the same. */
  public Node withInputs(List<Node> others) {
    if (inputs.equals(others)) {
      return this;
    }
    boolean sameTypes =
        Lists.transform(others, Node::types).equals(Lists.transform(inputs, Node::types));
    return new Node(op, others, types, origin, sameTypes ? types : infer(op, others));
  }

  /** Computes the results from the results of the inputs, in order. */
  public List<Tensor> evaluate(List<Tensor> operands) {
    return typed(op.evalAll(List.copyOf(Lists.transform(operands, this::presented))));
  }

  /** Like {@link #evaluate} for many runs: the work on constant operands is done once. */
  public Operator.Evaluator prepare() {
    if (op instanceof Result) {
      return this::evaluate;
    }
    List<Optional<Tensor>> constants =
        inputs.stream().map(input -> input.constant().map(this::presented)).toList();
    List<TensorType> in = presented(op, typesOf(inputs));
    Operator.Evaluator prepared = op.prepare(in, constants);
    return operands -> {
      Tensor[] given = new Tensor[inputs.size()];
      Arrays.setAll(given, i -> constants.get(i).orElseGet(() -> presented(operands.get(i))));
      return typed(prepared.run(List.of(given)));
    };
  }

  private static List<TensorType> presented(Operator op, List<TensorType> operands) {
    return op.onCodes() ? operands : List.copyOf(Lists.transform(operands, TensorType::values));
  }

  private Tensor presented(Tensor operand) {
    return op.onCodes() || !operand.type().isQuantized()
        ? operand
        : Tensor.lazy(operand.type().values(), operand::dequantize);
  }

  private List<Tensor> typed(List<Tensor> results) {
    List<Tensor> typed = new ArrayList<>();
    for (TensorType type : types) {
      Tensor result = results.get(typed.size());
      checkState(result.shape().equals(type.shape()), "%s computed %s", this, result);
      typed.add(type.isQuantized() && !op.onCodes() ? result.quantize(type) : result.as(type));
    }
    return typed;
  }

  @Override
  public String toString() {
    return op.mnemonic() + " " + types + " from " + origin;
  }
}
