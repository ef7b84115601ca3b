package dev.tosail.internal.quantizer;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.ir.Conversion;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Result;
import dev.tosail.spi.Annotation;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.Extension;
import dev.tosail.spi.Option;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.PluginContext;
import dev.tosail.spi.QuantizationContext;
import dev.tosail.spi.QuantizationSpec;
import dev.tosail.spi.Quantizer;
import dev.tosail.spi.Target;
import dev.tosail.spi.TosailException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Finds the quantizer that claims each node. Dropped-in quantizers come before those that the
 * descriptor names.
 */
final class Annotator {
  private final PassContext pass;
  private final List<Extension<Quantizer>> quantizers;

  Annotator(PassContext pass) {
    this.pass = pass;
    this.quantizers = pass.plugins(Quantizer.class);
  }

  Map<Node, Annotation> annotate(Graph graph) {
    Map<Node, Annotation> annotations = new LinkedHashMap<>();
    for (Node node : graph.nodes()) {
      boolean readsFloats =
          node.types().size() == 1
              && !(node.op() instanceof Result)
              && node.inputs().stream().anyMatch(input -> input.type().dtype().isFloat());
      if (readsFloats && !(node.op() instanceof Conversion)) {
        claim(node).ifPresent(annotation -> annotations.put(node, annotation));
      }
    }
    reportNarrowed(annotations);
    return annotations;
  }

  private void reportNarrowed(Map<Node, Annotation> annotations) {
    if (!pass.target().has("a16w8")) {
      return;
    }
    annotations.forEach(
        (node, annotation) -> {
          if (annotation.operands().stream()
              .anyMatch(
                  spec ->
                      spec instanceof QuantizationSpec.Observed observed
                          && observed.dtype() == DType.INT8)) {
            pass.report(
                new Diagnostic(
                    Diagnostic.Severity.NOTE,
                    node.origin(),
                    "its operands are narrowed to int8, in which " + pass.target() + " can run it",
                    ""));
          }
        });
  }

  private Optional<Annotation> claim(Node node) {
    Optional<Annotation> claimed = Optional.empty();
    String claimant = "";
    for (Extension<Quantizer> quantizer : quantizers) {
      if (claimed.isPresent() && quantizer.isNamed()) {
        break;
      }
      Optional<Annotation> answer =
          quantizer.call(
              (plugin, own) ->
                  plugin
                      .annotate(node, new Settings(own, pass))
                      .map(annotation -> checked(node, annotation)));
      if (answer.isPresent() && claimed.isPresent()) {
        throw new TosailException(
            node.origin(),
            "the quantizers '" + claimant + "' and '" + quantizer.id() + "' both claim it",
            "List them under 'quantizers' in a descriptor to give them an order, or disable one");
      }
      if (answer.isPresent()) {
        claimed = answer;
        claimant = quantizer.id();
      }
    }
    return claimed;
  }

  /** Runs inside the quantizer's call, so that it is the one blamed. */
  private static Annotation checked(Node node, Annotation annotation) {
    List<QuantizationSpec> specs = annotation.operands();
    QuantizationSpec result = annotation.result();
    checkArgument(
        specs.size() == node.inputs().size(),
        "%s has %s operands, not %s",
        node,
        node.inputs().size(),
        specs.size());
    boolean quantizedResult = !result.equals(QuantizationSpec.NONE);
    checkArgument(
        !quantizedResult
            || (node.type().dtype().isFloat()
                && (result instanceof QuantizationSpec.Observed
                    || result instanceof QuantizationSpec.Fixed)),
        "the result of %s cannot be %s",
        node,
        result);
    for (int i = 0; i < specs.size(); i++) {
      QuantizationSpec spec = specs.get(i);
      boolean fits = node.input(i).type().dtype().isFloat();
      if (spec instanceof QuantizationSpec.Shared) {
        fits &= quantizedResult;
      } else if (spec instanceof QuantizationSpec.Weights) {
        fits &= node.input(i).constant().isPresent();
      } else if (spec instanceof QuantizationSpec.Bias bias) {
        fits &=
            node.input(i).constant().isPresent()
                && specs.get(bias.weights()) instanceof QuantizationSpec.Weights
                && Sharing.isActivation(specs.get(bias.input()));
      }
      checkArgument(
          fits || spec.equals(QuantizationSpec.NONE),
          "operand %s of %s cannot be %s",
          i,
          node,
          spec);
    }
    return annotation;
  }

  private record Settings(PluginContext own, PassContext pass) implements QuantizationContext {
    @Override
    public Target target() {
      return own.target();
    }

    @Override
    public <T> T option(Option<T> option) {
      return own.option(option);
    }

    @Override
    public QuantizationSpec.Observed activation() {
      // TOSA gives int16 no zero point.
      boolean wide = target().has("a16w8");
      return new QuantizationSpec.Observed(
          wide ? DType.INT16 : DType.INT8,
          wide || pass.option(Quantize.SYMMETRIC),
          pass.option(Quantize.RANGES) == Quantize.RangeMethod.LEAST_ERROR);
    }

    @Override
    public QuantizationSpec.Weights weights(int channelAxis) {
      boolean perChannel = pass.option(Quantize.WEIGHTS) == Quantize.Granularity.PER_CHANNEL;
      return new QuantizationSpec.Weights(
          pass.option(Quantize.WEIGHT_TYPE).dtype,
          perChannel ? OptionalInt.of(channelAxis) : OptionalInt.empty());
    }
  }
}
