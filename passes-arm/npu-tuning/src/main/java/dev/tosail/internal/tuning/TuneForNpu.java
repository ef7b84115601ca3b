package dev.tosail.internal.tuning;

import com.google.auto.service.AutoService;
import dev.tosail.ir.Graph;
import dev.tosail.ops.GraphProperties;
import dev.tosail.ops.Simplifications;
import dev.tosail.spi.Contract;
import dev.tosail.spi.Option;
import dev.tosail.spi.Pass;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.Phase;
import dev.tosail.spi.Rule;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;

/**
 * Rewrites TOSA into the forms that Vela fuses, or that keep the NPU's multipliers and lanes busy.
 * It runs once the layout is known.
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
  public List<Option<?>> options() {
    return Switch.OPTIONS;
  }

  @Override
  public Graph run(Graph graph, PassContext context) {
    return new Tuning(graph, context).run();
  }

  private static final class Tuning {
    private final PassContext context;
    private final Engine engine;
    private final List<Rule> rules = new ArrayList<>();
    private Graph graph;

    Tuning(Graph graph, PassContext context) {
      this.graph = graph;
      this.context = context;
      this.engine = Engine.of(context.target());
    }

    Graph run() {
      rules.addAll(Simplifications.MOVEMENTS);
      rules.addAll(NarrowReshapes.RULES);
      if (engine == Engine.U85) {
        rules.add(WrittenTransposes::beforeReshape);
      }
      List<Rule> tidying = List.copyOf(rules);

      rebuild(Switch.SPLIT_LAYERS, SplitLayers::new);
      rules.addAll(FusedActivations.RULES);
      Collections.addAll(
          rules,
          Maxima::separate,
          FoldedPadding::fold,
          WideStrides::rewrite,
          TiledPools::rewrite,
          LevelRows::rewrite,
          ConcatBeforeReshapes::rewrite);
      add(Switch.HALVE_MAXIMA, Maxima::halve);
      add(Switch.SUM_BY_CONVOLUTION, new SumsByConvolution(engine));
      graph = context.rewrite(graph, rules);

      // A layer may take in the transpose before it, so transposes have kept their form so far.
      add(Switch.RESHAPE_TRANSPOSES, new Transposes(engine));
      add(Switch.GATHER_TAPS, new GatheredTaps(engine));
      add(Switch.FOLD_PIXELS, new FoldedPixels(engine));
      add(Switch.DENSE_DEPTHWISE, new DenseDepthwise(engine));
      graph = context.rewrite(graph, rules);

      rebuild(Switch.CARRY_STEPS, now -> new CarriedSteps(now, engine));
      rebuild(Switch.CHOOSE_SHAPES, now -> new ShapeChoice(now, engine));
      graph = context.rewrite(graph, tidying);
      if (engine == Engine.U55) {
        graph = context.rebuild(graph, new Broadcasts());
        rebuild(Switch.SHORTCUTS_LAST, now -> new ShortcutsLast());
      }
      return graph;
    }

    private void add(Switch option, Rule rule) {
      if (option.isOn(context)) {
        rules.add(rule);
      }
    }

    private void rebuild(Switch option, Function<Graph, PassContext.Mapper> mapper) {
      if (option.isOn(context)) {
        graph = context.rebuild(graph, mapper.apply(graph));
      }
    }
  }
}
