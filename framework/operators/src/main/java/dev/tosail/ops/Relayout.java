package dev.tosail.ops;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Input;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Result;
import dev.tosail.ir.Shape;
import dev.tosail.ir.TensorType;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.Rule;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Applies a choice of axis orders to a graph. Every transpose is taken out, each node is computed
 * in its chosen order, and a transpose is put in wherever a reader wants another order than its
 * operand has. Since the whole choice is applied in one sweep, no edge can be stale.
 */
public final class Relayout {
  private static final List<Rule> TIDYING =
      ImmutableList.<Rule>builder()
          .addAll(Simplifications.MOVEMENTS)
          .add(Relayout::toReshape, FlattenedTranspose::foldIntoWeights, ChainedTransposes::compose)
          .build();

  private final Map<Node, Permutation> orders;
  private final Map<Node, Node> computed = new HashMap<>();
  private final Map<Read, Node> delivered = new HashMap<>();

  /**
   * A value with the transposes taken off.
   *
   * @param source a node that is no transpose
   * @param order the order of the source's axes in the value
   */
  public record Read(Node source, Permutation order) {
    /** What a node's value is a reordering of. */
    public static Read of(Node node) {
      Permutation order = Permutation.identity(node.shape().rank());
      Node source = node;
      for (;
          source.op() instanceof Transpose transpose && keepsType(source);
          source = source.input(0)) {
        order = transpose.order().then(order);
      }
      return new Read(source, order);
    }

    /** This value in a further order. */
    public Read then(Permutation next) {
      return new Read(source, order.then(next));
    }

    /**
     * One order for all that lay out the source's elements alike: its axes of size 1 come first.
     */
    public Permutation inMemory() {
      Shape shape = source.shape();
      if (!shape.dims().contains(1)) {
        return order;
      }
      List<Integer> axes = new ArrayList<>(order.axes());
      axes.sort(Comparator.comparingInt(axis -> shape.dim(axis) == 1 ? axis : shape.rank()));
      return new Permutation(axes);
    }
  }

  private Relayout(Map<Node, Permutation> orders) {
    this.orders = orders;
  }

  /**
   * Rebuilds a graph. Each key of {@code orders} is a node whose operator can be reordered so. A
   * transpose that remains goes into constants or the next layer's weights if it can, and becomes a
   * reshape if it moves nothing.
   */
  public static Graph apply(Graph graph, Map<Node, Permutation> orders, PassContext context) {
    Graph reordered = context.rebuild(graph, new Relayout(orders)::map);
    return context.rewrite(context.rebuild(reordered, new SharedTransposes()), TIDYING);
  }

  private static Optional<Node> toReshape(Node node, Builder b) {
    return node.op() instanceof Transpose transpose
            && transpose.order().keepsMemoryOrder(node.input(0).shape())
        ? Optional.of(b.addLike(node.type(), new Reshape(node.shape()), node.input(0)))
        : Optional.empty();
  }

  /** What a node reads when it is computed in an order, or empty if it cannot be. */
  public static Optional<List<Read>> reads(Node node, Permutation order) {
    if (node.op() instanceof Result) {
      return Optional.empty();
    }
    return reordered(node, order)
        .map(
            how ->
                IntStream.range(0, node.inputs().size())
                    .mapToObj(
                        i -> {
                          Read read = Read.of(node.input(i));
                          return how.operandOrders().get(i).map(read::then).orElse(read);
                        })
                    .toList());
  }

  private static Optional<Operator.Reordered> reordered(Node node, Permutation order) {
    if (order.isIdentity()) {
      return Optional.of(
          new Operator.Reordered(
              node.op(), Collections.nCopies(node.inputs().size(), Optional.empty())));
    }
    List<TensorType> in = Node.typesOf(node.inputs());
    return node.op()
        .reorder(in, order)
        .filter(
            how ->
                Stream.concat(
                        node.types().stream(),
                        IntStream.range(0, in.size())
                            .filter(i -> how.operandOrders().get(i).isPresent())
                            .mapToObj(in::get))
                    .flatMap(type -> type.quantization().stream())
                    .allMatch(scales -> scales.axis().isEmpty()));
  }

  /** A transpose that gives its codes a meaning is more than a reordering. */
  private static boolean keepsType(Node transpose) {
    return transpose.type().quantization().equals(transpose.input(0).type().quantization());
  }

  private Node map(Node original, Node rebuilt, Builder b) {
    if (original.types().size() != 1 || original.op() instanceof Result) {
      computed.put(original, rebuilt);
      return rebuilt;
    }
    Read own = Read.of(original);
    if (own.source().equals(original)) {
      Permutation order = orderOf(original);
      List<Node> operands =
          reads(original, order).orElseThrow().stream().map(read -> deliver(read, b)).toList();
      computed.put(
          original,
          order.isIdentity()
              ? original.withInputs(operands)
              : b.addLike(
                  original.type(),
                  reordered(original, order).orElseThrow().op(),
                  operands.toArray(Node[]::new)));
    }
    return deliver(own, b);
  }

  private Node deliver(Read wanted, Builder b) {
    return delivered.computeIfAbsent(
        wanted,
        read ->
            Formulas.transpose(
                // An input's transpose is charged to the input, since another order would spare it.
                read.source().op() instanceof Input ? b.at(read.source().origin()) : b,
                requireNonNull(computed.get(read.source())),
                orderOf(read.source()).inverse().then(read.order())));
  }

  private Permutation orderOf(Node node) {
    return orders.getOrDefault(node, Permutation.identity(node.shape().rank()));
  }
}
