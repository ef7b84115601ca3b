package dev.tosail.ir;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** An immutable program: its signature, and the nodes that its results depend on. */
public final class Graph {
  private final List<Port> inputs;
  private final List<Port> outputs;
  private final List<State> states;
  private final List<Node> sources;
  private final List<Node> results;
  private final List<Node> nodes;
  private final Supplier<ImmutableListMultimap<Node, Node>> readers =
      Suppliers.memoize(this::findReaders);
  private final Supplier<Set<Node>> resultSet = Suppliers.memoize(() -> Set.copyOf(results()));

  /**
   * An input or output.
   *
   * @param name what the user calls it
   * @param node its value, with the axes in the order in which they lie in memory
   * @param dimOrder the order that takes the user's axes to the node's: 0, 2, 3, 1 for
   *     channels-last
   */
  public record Port(String name, Node node, Permutation dimOrder) {
    /** Checks that the order fits the node. */
    public Port {
      checkArgument(
          dimOrder.rank() == node.shape().rank(), "the order %s does not fit %s", dimOrder, node);
    }

    /** A port whose axes lie in the user's order. */
    public Port(String name, Node node) {
      this(name, node, Permutation.identity(node.shape().rank()));
    }

    /** The shape that the user sees. */
    public Shape userShape() {
      return dimOrder.inverse().apply(node.shape());
    }

    /** The same port on another node. */
    public Port with(Node other) {
      return new Port(name, other, dimOrder);
    }
  }

  /**
   * A tensor that the program writes in place.
   *
   * @param current an {@link Input} node, which has the value before the call
   * @param next the value after the call
   * @param initial the value before the first call, or empty if the tensor is one of the program's
   *     inputs
   */
  public record State(Node current, Node next, Optional<Tensor> initial) {}

  /**
   * A graph with state.
   *
   * @throws IllegalArgumentException if it reads an input that it does not declare
   */
  public Graph(List<Port> inputs, List<Port> outputs, List<State> states) {
    this.inputs = List.copyOf(inputs);
    this.outputs = List.copyOf(outputs);
    this.states = List.copyOf(states);
    List<Node> given = new ArrayList<>(Lists.transform(inputs, Port::node));
    List<Node> leaving = new ArrayList<>(Lists.transform(outputs, Port::node));
    for (State state : states) {
      state.initial.ifPresent(initial -> given.add(state.current));
      leaving.add(state.next);
    }
    this.sources = List.copyOf(given);
    this.results = List.copyOf(leaving);
    this.nodes = sorted(sources, results);
    for (State s : states) {
      checkArgument(s.current.type().equals(s.next.type()), "%s cannot hold %s", s.current, s.next);
    }
  }

  /** A graph without state, whose outputs are named by their position. */
  public static Graph of(List<Node> inputs, List<Node> outputs) {
    return new Graph(
        inputs.stream()
            .map(n -> new Port(n.op() instanceof Input input ? input.id() : "", n))
            .toList(),
        IntStream.range(0, outputs.size())
            .mapToObj(i -> new Port("output" + i, outputs.get(i)))
            .toList(),
        List.of());
  }

  private static List<Node> sorted(List<Node> sources, List<Node> results) {
    Set<Node> seen = Sets.newIdentityHashSet();
    for (Node source : sources) {
      boolean isNewInput = source.op() instanceof Input && seen.add(source);
      checkArgument(isNewInput, "%s is not an input of its own", source);
    }
    List<Node> done = new ArrayList<>(sources);
    Deque<Node> path = new ArrayDeque<>();
    Deque<Iterator<Node>> unvisited = new ArrayDeque<>(List.of(results.iterator()));
    while (!path.isEmpty() || unvisited.getFirst().hasNext()) {
      if (!unvisited.getFirst().hasNext()) {
        unvisited.pop();
        done.add(path.pop());
        continue;
      }
      Node node = unvisited.getFirst().next();
      if (seen.add(node)) {
        checkArgument(!(node.op() instanceof Input), "%s is not among the graph's inputs", node);
        path.push(node);
        unvisited.push(node.inputs().iterator());
      }
    }
    return List.copyOf(done);
  }

  /** The inputs, in the caller's order. */
  public List<Port> inputs() {
    return inputs;
  }

  /** The outputs, in the caller's order. */
  public List<Port> outputs() {
    return outputs;
  }

  /** The tensors that are written in place. */
  public List<State> states() {
    return states;
  }

  /**
   * The nodes that get their values from outside: the inputs, then each state that has an initial
   * value.
   */
  public List<Node> sources() {
    return sources;
  }

  /** The nodes whose values leave the graph: the outputs, then each state's next value. */
  public List<Node> results() {
    return results;
  }

  /** Whether a node is among the {@link #results}. */
  public boolean isResult(Node node) {
    return resultSet.get().contains(node);
  }

  /** All nodes, the sources first, and each after its inputs. */
  public List<Node> nodes() {
    return nodes;
  }

  /** This graph, and the bodies of its {@link Nested} nodes at any depth, each after its owner. */
  public List<Graph> withBodies() {
    List<Graph> graphs = new ArrayList<>(List.of(this));
    for (int i = 0; i < graphs.size(); i++) {
      for (Node node : graphs.get(i).nodes) {
        graphs.addAll(node.op() instanceof Nested nested ? nested.bodies() : List.of());
      }
    }
    return graphs;
  }

  /** The nodes of this graph, and then those of its bodies. */
  public List<Node> allNodes() {
    return withBodies().stream().flatMap(graph -> graph.nodes.stream()).toList();
  }

  /** The nodes that read a node, once for each operand. Being a result does not count. */
  public List<Node> readers(Node node) {
    return readers.get().get(node);
  }

  private ImmutableListMultimap<Node, Node> findReaders() {
    ImmutableListMultimap.Builder<Node, Node> found = ImmutableListMultimap.builder();
    nodes.forEach(node -> node.inputs().forEach(input -> found.put(input, node)));
    return found.build();
  }

  /** The same signature on other nodes. */
  public Graph withNodes(UnaryOperator<Node> replacement) {
    return new Graph(
        inputs.stream().map(port -> port.with(replacement.apply(port.node))).toList(),
        outputs.stream().map(port -> port.with(replacement.apply(port.node))).toList(),
        states.stream()
            .map(s -> new State(replacement.apply(s.current), replacement.apply(s.next), s.initial))
            .toList());
  }

  /**
   * Replaces each node once, in order. The function gets the node, and the same operation on the
   * replacements of its inputs.
   */
  public Graph map(BinaryOperator<Node> replacement) {
    Map<Node, Node> replaced = new HashMap<>();
    UnaryOperator<Node> lookUp = node -> requireNonNull(replaced.get(node));
    for (Node node : nodes) {
      Node rebuilt = node.withInputs(node.inputs().stream().map(lookUp).toList());
      replaced.put(node, replacement.apply(node, rebuilt));
    }
    return withNodes(lookUp);
  }

  /** Computes the {@link #results} from values for the {@link #sources}, plainly and once. */
  public List<Tensor> evaluate(List<Tensor> given) {
    List<TensorType> types = given.stream().map(Tensor::type).toList();
    checkArgument(types.equals(Node.typesOf(sources())), "the graph does not take %s", types);
    Map<Node, List<Tensor>> values = new HashMap<>();
    Function<List<Node>, List<Tensor>> read =
        some -> some.stream().flatMap(n -> requireNonNull(values.get(n)).stream()).toList();
    for (Node node : nodes) {
      boolean isGiven = node.op() instanceof Input;
      List<Tensor> operands = read.apply(node.inputs());
      values.put(node, isGiven ? List.of(given.get(values.size())) : node.evaluate(operands));
    }
    return read.apply(results());
  }
}
