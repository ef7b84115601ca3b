package dev.tosail.internal.tosa;

import com.google.auto.service.AutoService;
import com.google.common.collect.Lists;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ops.Concat;
import dev.tosail.ops.Formulas;
import dev.tosail.spi.Contract;
import dev.tosail.spi.Pass;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.Phase;
import java.util.List;

/** Joins in groups what one CONCAT would join beyond the length of TOSA's tensor lists. */
@AutoService(Pass.class)
public final class LegalizeTosa implements Pass {
  @Override
  public String id() {
    return "tosa-legalize";
  }

  @Override
  public Contract contract() {
    return Contract.in(Phase.LEGALIZE);
  }

  @Override
  public Graph run(Graph graph, PassContext context) {
    // Unlike rewrite, rebuild merges nothing that an earlier pass has kept apart on purpose.
    return context.rebuild(
        graph,
        (original, rebuilt, b) ->
            rebuilt.op() instanceof Concat concat ? inGroups(b, concat, rebuilt) : rebuilt);
  }

  private static Node inGroups(Builder b, Concat concat, Node node) {
    List<Node> parts = node.inputs();
    while (parts.size() > ProfileCheck.LONGEST_LIST) {
      parts =
          Lists.partition(parts, ProfileCheck.LONGEST_LIST).stream()
              .map(group -> Formulas.concat(b, group, concat.axis()))
              .toList();
    }
    return node.withInputs(parts);
  }
}
