package dev.tosail.internal.quantizer;

import com.google.auto.service.AutoService;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ops.GraphProperties;
import dev.tosail.spi.Annotation;
import dev.tosail.spi.Contract;
import dev.tosail.spi.Option;
import dev.tosail.spi.Pass;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.Phase;
import dev.tosail.spi.Target;
import dev.tosail.spi.TosailException;
import java.util.List;
import java.util.Map;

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
public final class Quantize implements Pass {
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

  static final Option<WeightType> WEIGHT_TYPE = Option.choice("weight-type", WeightType.INT8);
  static final Option<Granularity> WEIGHTS = Option.choice("weights", Granularity.PER_CHANNEL);
  static final Option<RangeMethod> RANGES = Option.choice("ranges", RangeMethod.LEAST_ERROR);
  static final Option<Boolean> SYMMETRIC = Option.flag("symmetric", false);
  static final Option<Boolean> SYMMETRIC_IO = Option.flag("symmetric-io", false);
  static final Option<Double> SMALLEST_SCALE = Option.number("smallest-scale", 0);
  static final Option<Boolean> FOLD_WEIGHTS = Option.flag("fold-weights", true);

  @Override
  public String id() {
    return "quantize";
  }

  @Override
  public List<Option<?>> options() {
    return List.of(
        WEIGHTS, WEIGHT_TYPE, RANGES, SYMMETRIC, SYMMETRIC_IO, SMALLEST_SCALE, FOLD_WEIGHTS);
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
      return context.rewrite(graph, GivenScales.RULES);
    }
    return calibrate(
        GivenScales.coverWeights(graph)
            ? context.rewrite(graph, GivenScales.WEIGHTS_TO_FLOATS)
            : graph,
        context);
  }

  private static Graph calibrate(Graph graph, PassContext context) {
    Target target = context.target();
    if (context.option(WEIGHT_TYPE) == WeightType.INT4
        && (!target.has("int4") || target.has("a16w8"))) {
      throw new TosailException(
          target,
          "4-bit weights need +int4, and activations of 8 bits",
          "Choose such a target without --precision a16w8, or set weight-type to int8");
    }
    Map<Node, Annotation> annotations = new Annotator(context).annotate(graph);
    Sharing sharing = new Sharing(graph, annotations);
    if (context.option(SYMMETRIC_IO)) {
      sharing.makeBordersSymmetric(graph);
    }
    Calibration.observe(graph, sharing, context);
    return context.rebuild(
        graph,
        new Insertion(
            annotations, sharing, context.option(SMALLEST_SCALE), context.option(FOLD_WEIGHTS)));
  }
}
