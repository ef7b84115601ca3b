package dev.tosail.internal.quantizer;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ListMultimap;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Origin;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Reshape;
import dev.tosail.spi.PassContext;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Gives each input and output that has settings a node of its own, which copies it. Such a node is
 * selected and annotated like a layer, and so gets its own range and width.
 */
final class Ports {
  private static final String INPUT = LayerSettings.INPUT.name();
  private static final String OUTPUT = LayerSettings.OUTPUT.name();

  private Ports() {}

  static boolean isPort(Origin origin) {
    return origin.operator().equals(INPUT) || origin.operator().equals(OUTPUT);
  }

  /** The origin that each float port is selected by. */
  static ListMultimap<Node, Origin> origins(Graph graph) {
    ListMultimap<Node, Origin> origins = ArrayListMultimap.create();
    ImmutableMap.of(INPUT, graph.inputs(), OUTPUT, graph.outputs())
        .forEach(
            (side, ports) -> {
              for (Graph.Port port : ports) {
                if (port.node().type().dtype().isFloat()) {
                  origins.put(port.node(), new Origin("", "", side, port.name(), ""));
                }
              }
            });
    return origins;
  }

  static Graph mark(Graph graph, Settings settings, PassContext context) {
    ListMultimap<Node, Origin> marks = origins(graph);
    marks.values().removeIf(origin -> settings.lastGiving(origin, any -> true).isEmpty());
    if (marks.isEmpty()) {
      return graph;
    }
    return context.rebuild(
        graph,
        (original, rebuilt, b) -> {
          Node marked = rebuilt;
          for (Origin origin : marks.get(original)) {
            marked = b.at(origin).add(new Reshape(marked.shape()), marked);
          }
          return marked;
        });
  }

  /** Puts the same codes as uint8 on the outer side of a port's node, which has int8. */
  static Node unsigned(Node port, TensorType signed, UnaryOperator<Node> insertion, Builder b) {
    TensorType bytes =
        signed.quantized(
            DType.UINT8, Quantization.of(signed.scale(), signed.zeroPoint() - Byte.MIN_VALUE));
    return port.origin().operator().equals(INPUT)
        ? insertion.apply(port.withInputs(List.of(Insertion.rounded(port.input(0), bytes, b))))
        : Insertion.rounded(insertion.apply(port), bytes, b);
  }
}
