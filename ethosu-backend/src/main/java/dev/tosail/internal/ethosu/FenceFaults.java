package dev.tosail.internal.ethosu;

import static java.util.stream.Collectors.toSet;

import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.spi.PassContext;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/**
 * Puts a {@link Fence} between the neighbours that Vela would fuse into a wrong stream.
 * docs/vela-faults.md has an example of each fault.
 */
final class FenceFaults {
  /** Tells whether a node needs a fence after it. */
  interface Fault extends BiPredicate<VelaView, Node> {}

  private static final List<Fault> FAULTS =
      Stream.of(SliceFaults.ALL, RescaleFaults.ALL, PackingFaults.ALL)
          .flatMap(List::stream)
          .toList();

  private FenceFaults() {}

  /** A fence can undo a fusion that was sound, and so bring another fault to light. */
  static Graph run(Graph graph, PassContext context) {
    VelaView view = new VelaView(graph, context.target());
    Set<Node> atRisk =
        graph.nodes().stream()
            .filter(node -> Fence.canFollow(node) && !VelaView.isView(node))
            .filter(node -> FAULTS.stream().anyMatch(fault -> fault.test(view, node)))
            .filter(node -> !graph.readers(node).stream().allMatch(Fence::is))
            .collect(toSet());
    if (atRisk.isEmpty()) {
      return graph;
    }
    PassContext.Mapper fencing =
        (original, rebuilt, b) -> atRisk.contains(original) ? Fence.after(b, rebuilt) : rebuilt;
    return run(context.rebuild(graph, fencing), context);
  }
}
