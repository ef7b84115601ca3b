package dev.tosail.internal.tuning;

import com.google.auto.service.AutoService;
import com.google.common.collect.ImmutableList;
import dev.tosail.ir.Graph;
import dev.tosail.ops.GraphProperties;
import dev.tosail.ops.Simplifications;
import dev.tosail.spi.Contract;
import dev.tosail.spi.Pass;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.Phase;
import dev.tosail.spi.Rule;
import java.util.List;

/**
 * Rewrites TOSA into the forms that Vela fuses, or that map onto the NPU's convolution engine. It
 * runs once the layout is known.
 */
@AutoService(Pass.class)
public final class TuneForNpu implements Pass {
  @Override
  public String id() {
    return "npu-tuning";
  }

  @Override
  public Contract contract() {
    return Contract.in(Phase.TUNE).needing(GraphProperties.TOSA_ONLY);
  }

  @Override
  public Graph run(Graph graph, PassContext context) {
    List<Rule> rules =
        ImmutableList.<Rule>builder()
            .addAll(Simplifications.MOVEMENTS)
            .addAll(FusedActivations.RULES)
            .addAll(NarrowReshapes.RULES)
            .addAll(FewerAxes.RULES)
            .addAll(Maxima.RULES)
            .add(
                FoldedPadding::fold,
                WideStrides::rewrite,
                new SumsByConvolution(context.target()),
                ConcatBeforeReshapes::rewrite)
            .build();
    Graph tuned = context.rewrite(context.rebuild(graph, new ReshapesAtForks(graph)), rules);
    return context.rebuild(tuned, new CarriedTables(tuned));
  }
}
