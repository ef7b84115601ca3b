package dev.tosail.internal.partition;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Nested;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Origin;
import dev.tosail.ir.Result;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.Extension;
import dev.tosail.spi.OperatorSupportCheck;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Decides whether a node can run on the accelerator by lowering it alone, so there is no list of
 * supported operators to keep in step.
 */
public final class Support {
  /** Lowers a graph as far as it can, and reports why it stopped. */
  public interface Lowering {
    Graph lower(Graph graph, Consumer<Diagnostic> reports);
  }

  private final List<Extension<OperatorSupportCheck>> checks;
  private final Lowering lowering;
  private final Predicate<Operator> isLowered;

  public Support(
      List<Extension<OperatorSupportCheck>> checks,
      Lowering lowering,
      Predicate<Operator> isLowered) {
    this.checks = checks;
    this.lowering = lowering;
    this.isLowered = isLowered;
  }

  /** Why each node that cannot run on the accelerator cannot, in the graph's order. */
  public Map<Node, Diagnostic> refusals(Graph graph) {
    Map<Node, Diagnostic> refusals = new LinkedHashMap<>();
    for (Node node : graph.nodes()) {
      if (node.op() instanceof Nested op) {
        Map<Node, Diagnostic> within = new LinkedHashMap<>();
        op.bodies().forEach(body -> within.putAll(refusals(body)));
        veto(node)
            .or(() -> within.isEmpty() ? refusal(node) : Optional.of(partlyOnCpu(node)))
            .ifPresent(reason -> refusals.put(node, reason));
        refusals.putAll(within);
      } else if (computes(node)) {
        refusal(node).ifPresent(reason -> refusals.put(node, reason));
      }
    }
    return refusals;
  }

  /**
   * Likewise. Where a node is refused with its floats, the reason why its layer was left in float
   * is the cause, and so takes the place of the refusal.
   */
  public Map<Node, Diagnostic> refusals(Graph graph, Map<Origin, Diagnostic> leftInFloat) {
    Map<Node, Diagnostic> refusals = refusals(graph);
    refusals.replaceAll(
        (node, found) -> hasFloats(node) ? leftInFloat.getOrDefault(node.origin(), found) : found);
    return refusals;
  }

  private static Diagnostic partlyOnCpu(Node nested) {
    return Diagnostic.refusal(
        nested, "a part of its bodies needs the CPU", "The other parts stay on the accelerator");
  }

  private static boolean computes(Node node) {
    return !node.inputs().isEmpty() && !(node.op() instanceof Result);
  }

  private Optional<Diagnostic> refusal(Node node) {
    return (isLowered.test(node.op()) ? Optional.<Diagnostic>empty() : veto(node))
        .or(() -> dryRun(node));
  }

  private Optional<Diagnostic> dryRun(Node node) {
    List<Diagnostic> reports = new ArrayList<>();
    List<Node> members = new ArrayList<>(List.of(node));
    if (node.types().size() > 1) {
      members.addAll(new Builder(node.origin()).results(node));
    }
    List<Node> lowered =
        lowering
            .lower(Cutout.of(members, member -> member.types().size() == 1).body(), reports::add)
            .allNodes()
            .stream()
            .filter(Support::computes)
            .toList();
    // A node that is in the target's dialect already is judged by what legalizing makes of it, if
    // that is anything else.
    boolean stays =
        isLowered.test(node.op())
            && lowered.stream()
                .anyMatch(
                    part ->
                        part.op().equals(node.op())
                            && part.types().equals(node.types())
                            && Node.typesOf(part.inputs()).equals(Node.typesOf(node.inputs())));
    return (stays ? veto(node) : Optional.<Diagnostic>empty())
        .or(
            () ->
                lowered.stream()
                    .filter(part -> !isLowered.test(part.op()))
                    .findFirst()
                    .map(
                        stuck ->
                            reports.stream()
                                .filter(report -> report.severity() == Diagnostic.Severity.REFUSAL)
                                .findFirst()
                                .orElseGet(() -> unlowered(stuck))))
        .or(() -> lowered.stream().flatMap(part -> veto(part).stream()).findFirst());
  }

  /** What the checks have against a lowered graph, whose passes may have brought in new forms. */
  public Optional<Diagnostic> veto(Graph lowered) {
    return lowered.allNodes().stream()
        .filter(Support::computes)
        .flatMap(node -> veto(node).stream())
        .findFirst();
  }

  private Optional<Diagnostic> veto(Node node) {
    return checks.stream()
        .flatMap(check -> check.call((plugin, context) -> plugin.veto(node, context)).stream())
        .findFirst();
  }

  private static boolean hasFloats(Node node) {
    return Stream.concat(node.types().stream(), Node.typesOf(node.inputs()).stream())
        .anyMatch(type -> type.dtype().isFloat());
  }

  private static Diagnostic unlowered(Node node) {
    String mnemonic = node.op().mnemonic();
    return Diagnostic.refusal(
        node,
        hasFloats(node)
            ? "no quantizer claims " + mnemonic + ", and no pass lowers its floats for this target"
            : "no pass lowers " + mnemonic + " of " + node.input(0).type().dtype() + " to TOSA",
        "Use other operators, or add a plugin for this one");
  }
}
