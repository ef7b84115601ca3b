package dev.tosail.internal.quantizer;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Normalize;
import dev.tosail.ops.Weighted;
import dev.tosail.spi.Annotation;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.QuantizationSpec;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Evens out a graph's channels, and learns its layers' inputs, from a close look at some samples.
 */
final class Conditioner {
  private final Graph graph;
  private final PassContext context;
  private final Map<Node, Annotation> annotations;
  private final Multiset<Tensor> uses = HashMultiset.create();
  private final List<Span> spans;

  Conditioner(Graph graph, Annotator annotator, PassContext context) {
    this.graph = graph;
    this.context = context;
    annotations = annotator.annotate(List.of(graph), node -> false);
    graph.nodes().forEach(node -> node.inputs().forEach(in -> in.constant().ifPresent(uses::add)));
    spans = context.option(Quantize.EQUALIZE) ? Span.findAll(graph, this::isFree) : List.of();
  }

  Conditioning condition(Optional<CalibrationFile> saved) {
    if (saved.isPresent()) {
      Map<Node, Balance> balances = saved.get().balances(graph, spans);
      Graph equalized = context.rebuild(graph, new Equalization(spans, balances));
      return new Conditioning(equalized, balances, saved.get().inputs(equalized), Probe.NONE);
    }
    if (context.samples().isEmpty()) {
      return new Conditioning(graph, Map.of(), Map.of(), Probe.NONE);
    }
    return graph.withBodies().size() > 1
        ? new Conditioning(
            graph,
            Map.of(),
            Map.of(),
            context.target().has("mixed") ? probe(Set.of(), List.of()) : Probe.NONE)
        : measure();
  }

  private Conditioning measure() {
    Quantize.WeightRounding rounding = context.option(Quantize.WEIGHT_ROUNDING);
    List<Node> layers =
        graph.nodes().stream()
            .filter(node -> rounding != Quantize.WeightRounding.NEAREST)
            .filter(node -> RoundedWeights.isPlain(node, annotations.get(node)))
            .toList();
    Set<Probe.Axis> axes = new LinkedHashSet<>();
    spans.forEach(span -> axes.addAll(span.telling(graph)));
    layers.forEach(layer -> axes.add(Probe.Axis.readBy(layer)));
    List<Node> compensated =
        rounding == Quantize.WeightRounding.COMPENSATED
            ? layers.stream().filter(this::ownsWeights).toList()
            : List.of();
    if (axes.isEmpty() && !context.target().has("mixed")) {
      return new Conditioning(graph, Map.of(), Map.of(), Probe.NONE);
    }
    Probe probe = probe(axes, compensated);

    double steps = context.target().has("a16w8") ? 0x1p14 : 0x1p8;
    Map<Node, Balance> balances = new HashMap<>();
    for (Span span : spans) {
      BalanceSearch.choose(span, graph, probe, steps)
          .ifPresent(found -> balances.put(span.first(), found));
    }
    Equalization equalization = new Equalization(spans, balances);
    Graph equalized = context.rebuild(graph, equalization);
    Map<Node, LayerInput> inputs = new HashMap<>();
    for (Node layer : layers) {
      LayerInput.of(layer, probe)
          .map(input -> equalization.balanceOf(layer.input(0)).map(input::after).orElse(input))
          .ifPresent(input -> inputs.put(equalization.successor(layer), input));
    }
    return new Conditioning(equalized, balances, inputs, probe);
  }

  private Probe probe(Set<Probe.Axis> axes, List<Node> compensated) {
    try {
      return Probe.of(
          graph, context.samples(), axes, compensated, context.option(Quantize.THOROUGH));
    } catch (RuntimeException e) {
      // If a layer has failed, this fails too, and names the layer and its jar.
      context.observe(graph, (node, value) -> {});
      throw e;
    }
  }

  /** Weights that differed from step to step of a recurrence would be stored for each. */
  private boolean ownsWeights(Node layer) {
    return layer.input(1).constant().filter(weights -> uses.count(weights) == 1).isPresent();
  }

  /** A fixed range, or one scale for all of a layer's weights, would feel a change of units. */
  private boolean isFree(Node node) {
    Annotation annotation = annotations.get(node);
    if (annotation == null
        || !(annotation.result() instanceof QuantizationSpec.Observed)
        || annotation.operands().stream().anyMatch(QuantizationSpec.Fixed.class::isInstance)
        || node.type().dtype() != DType.FLOAT32
        || node.shape().size() == 0) {
      return false;
    }
    if (!(node.op() instanceof Weighted)) {
      return true;
    }
    if (!ownsWeights(node) || node.input(2).constant().isEmpty()) {
      return false;
    }
    // A norm without a gain is cheaper than one with.
    return node.op() instanceof Normalize
        ? !Formulas.isFilledWith(node.input(1), 1) || !Formulas.isFilledWith(node.input(2), 0)
        : RoundedWeights.isPlain(node, annotation)
            && ((QuantizationSpec.Weights) annotation.operands().get(1)).axis().isPresent();
  }
}
