package dev.tosail.internal.quantizer.annotate;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ListMultimap;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Origin;
import dev.tosail.ops.Reshape;
import dev.tosail.spi.PassContext;

/**
 * Gives each input and output that has settings a node of its own, which copies it. Such a node is
 * selected and annotated like a layer, and so gets its own range and width.
 */
public final class Ports {
  private static final String INPUT = LayerSettings.INPUT.name();
  private static final String OUTPUT = LayerSettings.OUTPUT.name();

  private Ports() {}

  public static boolean isPort(Origin origin) {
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

  public static Graph mark(Graph graph, Settings settings, PassContext context) {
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
}
