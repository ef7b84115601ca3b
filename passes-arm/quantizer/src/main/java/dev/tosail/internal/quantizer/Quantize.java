package dev.tosail.internal.quantizer;

import com.google.auto.service.AutoService;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Nested;
import dev.tosail.ir.Node;
import dev.tosail.ops.GraphProperties;
import dev.tosail.ops.InputExtremes;
import dev.tosail.spi.Contract;
import dev.tosail.spi.Option;
import dev.tosail.spi.Pass;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.Phase;
import dev.tosail.spi.PluginContext;
import dev.tosail.spi.Rule;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Asks the quantizers about each node, runs the calibration samples, and makes the result explicit:
 *
 * <pre>
 * conv(x, w, b)   becomes   dequantize(quantize(conv(dequantize(quantize(x)), dequantize(w8), dequantize(b32))))
 * </pre>
 *
 * No operator is removed here. In particular a ReLU stays a node, whatever its range turns out to
 * be. A model that is quantized already keeps its scales, and is not calibrated.
 */
@AutoService(Pass.class)
public final class Quantize implements InputExtremes.Store {
  /** How many scales a weight tensor gets. */
  public enum Granularity {
    PER_CHANNEL,
    PER_TENSOR
  }

  /** How an activation's range is chosen. */
  public enum RangeMethod {
    LEAST_ERROR,
    MIN_MAX
  }

  /** The kinds of codes that weights can have. */
  public enum WeightType {
    INT8(DType.INT8),
    INT4(DType.INT4);

    final DType dtype;

    WeightType(DType dtype) {
      this.dtype = dtype;
    }
  }

  /** How weights are rounded. */
  public enum WeightRounding {
    /** Each to its nearest code. */
    NEAREST,
    /** Likewise, and the bias makes up for the mean error. */
    UNBIASED,
    /** Each also makes up for its neighbours' errors, in as many layers as time allows. */
    COMPENSATED
  }

  static final Option<WeightRounding> WEIGHT_ROUNDING =
      Option.choice("weight-rounding", WeightRounding.COMPENSATED);
  static final Option<String> SAVE = Option.text("save-calibration", "");
  static final Option<String> LOAD = Option.text("load-calibration", "");
  static final Option<Boolean> EQUALIZE = Option.flag("equalize", true);
  static final Option<Boolean> THOROUGH = Option.flag("thorough", false);
  static final Option<Double> MIN_SQNR = Option.number("min-sqnr", 0);
  static final Option<WeightType> WEIGHT_TYPE = Option.choice("weight-type", WeightType.INT8);
  static final Option<Granularity> WEIGHTS = Option.choice("weights", Granularity.PER_CHANNEL);
  static final Option<RangeMethod> RANGES = Option.choice("ranges", RangeMethod.LEAST_ERROR);
  static final Option<Boolean> SYMMETRIC = Option.flag("symmetric", false);
  static final Option<Boolean> SYMMETRIC_IO = Option.flag("symmetric-io", false);
  static final Option<Double> SMALLEST_SCALE = Option.number("smallest-scale", 0);
  static final Option<Boolean> PLACEHOLDER_RANGES = Option.flag("placeholder-ranges", false);
  static final Option<Boolean> FOLD_WEIGHTS = Option.flag("fold-weights", true);

  @Override
  public String id() {
    return "quantize";
  }

  @Override
  public List<Option<?>> options() {
    return List.of(
        WEIGHTS,
        WEIGHT_TYPE,
        RANGES,
        PLACEHOLDER_RANGES,
        SYMMETRIC,
        SYMMETRIC_IO,
        SMALLEST_SCALE,
        FOLD_WEIGHTS,
        WEIGHT_ROUNDING,
        EQUALIZE,
        THOROUGH,
        MIN_SQNR,
        SAVE,
        LOAD);
  }

  @Override
  public Contract contract() {
    return Contract.in(Phase.QUANTIZE)
        .needing(GraphProperties.EXPANDED)
        .breaking(GraphProperties.QUANTIZATION_FOLDED)
        .changingValues();
  }

  @Override
  public Graph run(Graph graph, PassContext context) {
    if (GivenScales.coverActivations(graph)) {
      new Settings(context).requireNone();
      return rewriteWithBodies(graph, GivenScales.RULES, context);
    }
    return Planner.quantize(
        GivenScales.coverWeights(graph)
            ? rewriteWithBodies(graph, GivenScales.WEIGHTS_TO_FLOATS, context)
            : graph,
        context);
  }

  @Override
  public Map<Node, InputExtremes> savedExtremes(Graph graph, PluginContext context) {
    return Planner.file(context, LOAD)
        .map(file -> CalibrationFile.read(file).extremes(graph))
        .orElse(Map.of());
  }

  private static Graph rewriteWithBodies(Graph graph, List<Rule> rules, PassContext context) {
    UnaryOperator<Graph> rewritten = body -> rewriteWithBodies(body, rules, context);
    PassContext.Mapper entering =
        (original, node, b) ->
            node.op() instanceof Nested op
                ? b.add(op.withBodies(op.bodies().stream().map(rewritten).toList()), node.inputs())
                : node;
    return context.rewrite(context.rebuild(graph, entering), rules);
  }
}
