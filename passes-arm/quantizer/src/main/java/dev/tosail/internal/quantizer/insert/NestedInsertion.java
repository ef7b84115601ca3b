package dev.tosail.internal.quantizer.insert;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Streams;
import dev.tosail.internal.quantizer.ranges.SharedRanges;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Input;
import dev.tosail.ir.Loop;
import dev.tosail.ir.Nested;
import dev.tosail.ir.Node;
import dev.tosail.ir.Result;
import dev.tosail.ir.TensorType;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.PassContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Takes an insertion into the bodies of branches and loops, which then take and give codes. */
public final class NestedInsertion implements PassContext.Mapper {
  private final Insertion insertion;
  private final SharedRanges sharing;
  private final PassContext context;
  private final Map<Node, List<Node>> results = new HashMap<>();

  public NestedInsertion(Insertion insertion, SharedRanges sharing, PassContext context) {
    this.insertion = insertion;
    this.sharing = sharing;
    this.context = context;
  }

  @Override
  public Node map(Node original, Node rebuilt, Builder b) {
    if (original.op() instanceof Nested op) {
      // The new node has other types, so each result is replaced on its own.
      List<Node> own = b.results(onCodes(original, op, rebuilt.inputs(), b));
      results.put(original, own);
      return own.size() == 1 ? heldAs(own.get(0), original.type(), b) : rebuilt;
    }
    if (original.op() instanceof Result result && results.containsKey(original.input(0))) {
      return heldAs(results.get(original.input(0)).get(result.index()), original.type(), b);
    }
    return insertion.map(original, rebuilt, b);
  }

  private Node onCodes(Node node, Nested op, List<Node> operands, Builder b) {
    List<TensorType> types = sharing.crossings(node).stream().map(sharing::typeOf).toList();
    List<TensorType> sources = types.subList(0, op.passed(operands).size());
    List<TensorType> leaving = types.subList(types.size() - node.types().size(), types.size());
    List<Graph> bodies = new ArrayList<>();
    for (Graph body : op.bodies()) {
      boolean isCondition = op instanceof Loop && bodies.isEmpty();
      bodies.add(
          retyped(
              context.rebuild(body, this),
              sources,
              isCondition ? Node.typesOf(body.results()) : leaving,
              b));
    }
    if (op instanceof Loop && readsCodes(bodies.get(0))) {
      context.report(
          Diagnostic.warning(
              node,
              "its condition reads rounded values, so it may end after other turns than in float,"
                  + " or never",
              "Also count the turns in an integer, and bound them"));
    }
    List<Node> held = new ArrayList<>(operands.subList(0, operands.size() - sources.size()));
    held.addAll(heldAs(op.passed(operands), sources, b));
    return b.add(op.withBodies(bodies), held);
  }

  private static boolean readsCodes(Graph condition) {
    return condition.sources().stream()
        .anyMatch(source -> source.type().isQuantized() && !condition.readers(source).isEmpty());
  }

  private static Graph retyped(
      Graph body, List<TensorType> sources, List<TensorType> results, Builder b) {
    Map<Node, Node> replaced = new HashMap<>();
    List<Node> inputs = new ArrayList<>();
    for (Node source : body.sources()) {
      inputs.add(b.input(((Input) source.op()).id(), sources.get(inputs.size())));
      replaced.put(source, heldAs(inputs.get(inputs.size() - 1), source.type(), b));
    }
    UnaryOperator<List<Node>> replacements =
        nodes -> nodes.stream().map(node -> requireNonNull(replaced.get(node))).toList();
    body.nodes().stream()
        .skip(inputs.size())
        .forEach(node -> replaced.put(node, node.withInputs(replacements.apply(node.inputs()))));
    return Graph.of(inputs, heldAs(replacements.apply(body.results()), results, b));
  }

  private static List<Node> heldAs(List<Node> nodes, List<TensorType> types, Builder b) {
    return Streams.zip(nodes.stream(), types.stream(), (x, type) -> heldAs(x, type, b)).toList();
  }

  private static Node heldAs(Node x, TensorType type, Builder b) {
    if (x.type().equals(type)) {
      return x;
    }
    return type.isQuantized() ? Insertion.rounded(x, type, b).input(0) : b.dequantize(x);
  }
}
