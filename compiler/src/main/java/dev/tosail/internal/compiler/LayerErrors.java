package dev.tosail.internal.compiler;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Multimaps;
import dev.tosail.compiler.LayerAccuracy;
import dev.tosail.internal.core.Counterparts;
import dev.tosail.internal.core.Interpreter;
import dev.tosail.internal.core.Samples;
import dev.tosail.internal.core.Session;
import dev.tosail.ir.Conversion;
import dev.tosail.ir.Node;
import dev.tosail.ir.Result;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Movement;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Finds where quantizing loses accuracy. A layer's own error is measured against its float operator
 * on the operands that it really had, and the error so far against the float model.
 */
public final class LayerErrors {
  private final Counterparts graphs;
  private final Map<Node, Tally> tallies = new LinkedHashMap<>();

  private static final class Tally {
    final Difference own = new Difference();
    final Difference soFar = new Difference();
    long clipped;
  }

  private LayerErrors(Counterparts graphs) {
    this.graphs = graphs;
    graphs
        .nodes()
        .forEach(
            (node, counterpart) -> {
              boolean computes = !(node.op() instanceof Conversion || node.op() instanceof Result);
              if (computes && counterpart.op() == Conversion.DEQUANTIZE) {
                tallies.put(node, new Tally());
              }
            });
  }

  /** Of a model that was just quantized, the layers that lose anything, in order. */
  public static List<LayerAccuracy> measure(WholeGraph whole, Samples samples) {
    return Counterparts.across(whole.history().get(whole.history().size() - 1))
        .map(LayerErrors::new)
        .filter(errors -> !errors.tallies.isEmpty())
        .map(errors -> errors.measure(samples))
        .orElse(List.of());
  }

  private List<LayerAccuracy> measure(Samples samples) {
    Interpreter floats = new Interpreter(graphs.before());
    Session model = new Session(graphs.before(), floats);
    Session quantized = new Session(graphs.after(), new Interpreter(graphs.after()));
    for (int i = 0; i < samples.count(); i++) {
      Map<Node, Tensor> values = new HashMap<>();
      // Codes take a quarter of the room.
      quantized.call(
          samples.get(i),
          (node, value) -> {
            if (node.op() != Conversion.DEQUANTIZE) {
              values.put(node, value);
            }
          });
      Function<Node, Tensor> actual =
          node -> requireNonNull(values.get(codesOf(node))).dequantize();
      model.call(
          samples.get(i),
          (node, value) -> {
            Tally tally = tallies.get(node);
            if (tally != null) {
              Tensor own = floats.rerun(node, node.inputs().stream().map(actual).toList());
              Tensor seen = asRead(node, actual.apply(node));
              tally.soFar.add(asRead(node, value), seen);
              tally.own.add(asRead(node, own), seen);
              tally.clipped += countBeyond(asRead(node, own), codesOf(node).type());
            }
          });
    }
    return Multimaps.index(tallies.keySet(), Node::origin).asMap().values().stream()
        .map(steps -> layer(List.copyOf(steps), samples.count()))
        .filter(layer -> layer.ownSqnr() < Double.POSITIVE_INFINITY)
        .toList();
  }

  private Node codesOf(Node node) {
    Node counterpart = requireNonNull(graphs.nodes().get(node));
    return counterpart.op() == Conversion.DEQUANTIZE ? counterpart.input(0) : counterpart;
  }

  /** What a clamp is about to cut off is no loss. */
  private Tensor asRead(Node node, Tensor value) {
    List<Node> readers = graphs.before().readers(node);
    while (readers.size() == 1 && readers.get(0).op() instanceof Movement) {
      readers = graphs.before().readers(readers.get(0));
    }
    return readers.size() == 1 && readers.get(0).op() instanceof Clamp clamp
        ? clamp.eval(List.of(value))
        : value;
  }

  private static long countBeyond(Tensor values, TensorType type) {
    double low = (type.dtype().min() - type.zeroPoint() - 0.5) * type.scale();
    double high = (type.dtype().max() - type.zeroPoint() + 0.5) * type.scale();
    long count = 0;
    for (float value : values.borrowFloats()) {
      count += value < low || value > high ? 1 : 0;
    }
    return count;
  }

  /** One of the user's layers may have become several steps, whose errors add up. */
  private LayerAccuracy layer(List<Node> steps, int samples) {
    double noise = 0;
    double clipped = 0;
    for (Node step : steps) {
      Tally tally = requireNonNull(tallies.get(step));
      noise += tally.own.noise();
      clipped = Math.max(clipped, tally.clipped / Math.max(1.0, step.shape().size()) / samples);
    }
    Node last = steps.get(steps.size() - 1);
    return new LayerAccuracy(
        last.origin(),
        codesOf(last).type().dtype(),
        Difference.decibels(noise),
        Difference.decibels(requireNonNull(tallies.get(last)).soFar.noise()),
        clipped);
  }
}
