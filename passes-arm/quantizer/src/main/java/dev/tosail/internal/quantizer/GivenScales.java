package dev.tosail.internal.quantizer;

import static java.util.Objects.requireNonNull;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.Map;
import dev.tosail.ops.Numerics;
import dev.tosail.ops.Formulas;
import com.google.common.primitives.Floats;
import com.google.common.collect.ImmutableList;
import dev.tosail.internal.quantizer.insert.Insertion;
import dev.tosail.internal.quantizer.round.WeightScales;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Conversion;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.MaxPool;
import dev.tosail.ops.Movement;
import dev.tosail.ops.Simplifications;
import dev.tosail.ops.Weighted;
import dev.tosail.spi.QuantizationSpec;
import dev.tosail.spi.Rule;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Completes a model that was quantized in PyTorch, without calibration. Its quantizer leaves
 * tensors as floats where their scale follows from a neighbour's:
 *
 * <pre>
 * quantize(relu(conv(x, w, b)))   becomes   quantize(relu(dequantize(quantize(conv(x, w, b32)))))
 * </pre>
 *
 * Only biases lose anything, and weights whose scales differ within an output channel. A layer whose scales do not follow stays in float, as its author left
 * it.
 */
final class GivenScales {
  static final List<Rule> RULES =
      List.of(
          GivenScales::selectCodes, GivenScales::roundBeforeSelecting, GivenScales::roundConstants);

  /** Turns quantized weights back into floats, for a model that has no other scales. */
  static final List<Rule> WEIGHTS_TO_FLOATS =
      ImmutableList.<Rule>builder()
          .add(GivenScales::toFloats)
          .addAll(Simplifications.MOVEMENTS)
          .build();

  /** The operators that the accelerator takes once both operands are codes. */
  private static final Set<Operator> ARITHMETIC =
      Set.of(Binary.ADD, Binary.SUBTRACT, Binary.MULTIPLY);

  private GivenScales() {}

  /** Whether a graph holds any activation as codes. */
  static boolean coverActivations(Graph graph) {
    return graph.allNodes().stream()
        .anyMatch(
            node ->
                node.types().stream().anyMatch(TensorType::isQuantized)
                    && node.constant().isEmpty());
  }

  /** Whether a graph holds any constant as codes. */
  static boolean coverWeights(Graph graph) {
    return graph.allNodes().stream().anyMatch(GivenScales::isQuantizedConstant);
  }

  private static Optional<Node> toFloats(Node node, Builder b) {
    return isQuantizedConstant(node)
        ? node.input(0)
            .constant()
            .map(codes -> b.constant(Tensor.lazy(node.type(), codes::dequantize)))
        : Optional.empty();
  }

  /** What only picks among values can pick among their codes, and keeps the scale. */
  private static Optional<Node> selectCodes(Node node, Builder b) {
    if (!picks(node) || node.type().isQuantized() || node.input(0).op() != Conversion.DEQUANTIZE) {
      return Optional.empty();
    }
    TensorType type = node.input(0).input(0).type();
    if (type.quantization().orElseThrow().axis().isPresent()) {
      return Optional.empty();
    }
    List<Node> operands = new ArrayList<>();
    for (Node operand : node.inputs()) {
      TensorType wanted = type.withShape(operand.shape());
      if (!operand.type().dtype().isFloat()) {
        operands.add(operand);
      } else if (operand.op() == Conversion.DEQUANTIZE && operand.input(0).type().equals(wanted)) {
        operands.add(operand.input(0));
      } else if (isZero(operand)) {
        operands.add(b.constant(Tensor.filled(wanted, wanted.zeroPoint())));
      } else {
        return Optional.empty();
      }
    }
    Node picked = b.addLike(type, node.op(), operands.toArray(Node[]::new));
    return Optional.of(
        b.dequantize(
            Simplifications.constantOperands(picked)
                .map(values -> b.constant(picked.evaluate(values).get(0)))
                .orElse(picked)));
  }

  /** Rounding keeps the order of values, so it may as well come before a clamp or a selection. */
  private static Optional<Node> roundBeforeSelecting(Node quantize, Builder b) {
    if (quantize.op() != Conversion.QUANTIZE
        || quantize.type().quantization().orElseThrow().axis().isPresent()) {
      return Optional.empty();
    }
    Node node = quantize.input(0);
    if (!(picks(node) || node.op() instanceof Clamp)
        || node.type().isQuantized()
        || node.inputs().stream().noneMatch(GivenScales::isUnrounded)) {
      return Optional.empty();
    }
    Builder at = b.at(node.origin());
    List<Node> operands =
        node.inputs().stream()
            .map(
                x ->
                    isUnrounded(x)
                        ? Insertion.rounded(x, quantize.type().withShape(x.shape()), at)
                        : x)
            .toList();
    return Optional.of(quantize.withInputs(List.of(node.withInputs(operands))));
  }

  /** Rounds the float constants of a layer whose operand and result are quantized. */
  private static Optional<Node> roundConstants(Node quantize, Builder b) {
    if (quantize.op() != Conversion.QUANTIZE) {
      return Optional.empty();
    }
    Node layer = quantize.input(0);
    Builder at = b.at(layer.origin());
    Optional<Node> rounded = Optional.empty();
    if (layer.op() instanceof Weighted && layer.input(0).op() == Conversion.DEQUANTIZE) {
      rounded = scaleByRows(layer, at).or(() -> roundBias(layer, at));
    } else if (ARITHMETIC.contains(layer.op())) {
      rounded = roundScalar(layer, at);
    }
    return rounded.map(node -> quantize.withInputs(List.of(node)));
  }

  /**
   * Gives each output channel its scale back after the weights have been moved about, as those of
   * a transposed convolution are. Only a channel whose weights differ in scale is rounded anew. The
   * bias becomes floats, for {@link #roundBias}.
   */
  private static Optional<Node> scaleByRows(Node layer, Builder b) {
    Node weights = layer.input(1);
    Node bias = layer.input(2);
    if (weights.dependsOnInput()
        || bias.dependsOnInput()
        || weights.constant().isPresent()
        || (isQuantizedConstant(weights)
            && weights.input(0).type().quantization().orElseThrow().axis().orElse(0) == 0)) {
      return Optional.empty();
    }
    return steps(weights)
        .map(
            steps -> {
              Tensor values = valueOf(weights);
              TensorType type = values.type().quantized(DType.INT8, rowScales(values, steps));
              Node codes = b.constant(values.quantize(type));
              return layer.withInputs(
                  List.of(layer.input(0), b.dequantize(codes), b.constant(valueOf(bias))));
            });
  }

  /** The scale of each element, if all are moved from symmetric int8. Inserted zeros have 0. */
  private static Optional<float[]> steps(Node weights) {
    Map<Node, Tensor> steps = new HashMap<>();
    for (Node node : Graph.of(List.of(), List.of(weights)).nodes()) {
      if (isQuantizedConstant(node)) {
        TensorType codes = node.input(0).type();
        if (codes.dtype() != DType.INT8 || codes.zeroPoint() != 0) {
          return Optional.empty();
        }
        steps.put(node, Tensor.filled(codes, 1).dequantize());
      } else if (node.op() instanceof Movement) {
        steps.put(node, node.evaluate(node.inputs().stream().map(steps::get).toList()).get(0));
      } else if (node.constant().isPresent()
          && (!isUnrounded(node) || Formulas.isFilledWith(node, 0))) {
        steps.put(node, node.constant().get());
      } else {
        return Optional.empty();
      }
    }
    return Optional.of(requireNonNull(steps.get(weights)).borrowFloats());
  }

  private static Quantization rowScales(Tensor weights, float[] steps) {
    int run = weights.shape().size(1, weights.shape().rank());
    double[] largest = Numerics.largestMagnitudes(weights, run);
    double coarsest = Math.max(Floats.max(steps), Float.MIN_NORMAL);
    List<Double> scales = new ArrayList<>();
    for (int row = 0; row < largest.length; row++) {
      DoubleSummaryStatistics own =
          IntStream.range(row * run, (row + 1) * run)
              .mapToDouble(i -> steps[i])
              .filter(step -> step > 0)
              .summaryStatistics();
      double anew = largest[row] > 0 ? (float) (largest[row] / Byte.MAX_VALUE) : coarsest;
      scales.add(own.getMin() == own.getMax() ? own.getMax() : anew);
    }
    return Quantization.perChannel(0, scales);
  }

  private static Tensor valueOf(Node fixed) {
    return Graph.of(List.of(), List.of(fixed)).evaluate(List.of()).get(0);
  }

  /** Float weights are rounded too if each channel has just one, as a batch norm does. */
  private static Optional<Node> roundBias(Node layer, Builder b) {
    Node weights = layer.input(1);
    Node bias = layer.input(2);
    Quantization input = layer.input(0).input(0).type().quantization().orElseThrow();
    if (bias.constant().isEmpty() || !isUnrounded(bias) || input.axis().isPresent()) {
      return Optional.empty();
    }
    float[] addends = bias.constant().orElseThrow().borrowFloats();
    if (weights.constant().isPresent()
        && isUnrounded(weights)
        && weights.shape().size() == addends.length) {
      Quantization finest =
          WeightScales.ofWeights(
              layer,
              weights.constant().orElseThrow(),
              new QuantizationSpec.Weights(DType.INT8, OptionalInt.of(0)));
      Quantization scales = WeightScales.besideBias(layer, finest, addends, input.scale());
      weights = Insertion.rounded(weights, weights.type().quantized(DType.INT8, scales), b);
    }
    if (!isQuantizedConstant(weights)) {
      return Optional.empty();
    }
    Quantization scales = weights.input(0).type().quantization().orElseThrow();
    if (scales.axis().orElse(0) != 0) {
      return Optional.empty();
    }
    Quantization sums = WeightScales.ofBias(scales, input.scale());
    return IntStream.range(0, addends.length)
            .allMatch(i -> Math.abs(addends[i]) / sums.scale(i) < Integer.MAX_VALUE)
        ? Optional.of(
            layer.withInputs(
                List.of(
                    layer.input(0),
                    weights,
                    Insertion.rounded(bias, bias.type().quantized(DType.INT32, sums), b))))
        : Optional.empty();
  }

  /** A single number is held exactly by the largest code. */
  private static Optional<Node> roundScalar(Node node, Builder b) {
    for (int i = 0; i < 2; i++) {
      Node scalar = node.input(i);
      if (node.input(1 - i).op() == Conversion.DEQUANTIZE
          && isUnrounded(scalar)
          && scalar.shape().size() == 1
          && scalar.constant().isPresent()) {
        float scale = Math.abs(scalar.constant().orElseThrow().borrowFloats()[0]) / Byte.MAX_VALUE;
        if (scale >= Float.MIN_NORMAL && Float.isFinite(scale)) {
          List<Node> operands = new ArrayList<>(node.inputs());
          operands.set(
              i,
              Insertion.rounded(
                  scalar, scalar.type().quantized(DType.INT8, Quantization.of(scale, 0)), b));
          return Optional.of(node.withInputs(operands));
        }
      }
    }
    return Optional.empty();
  }

  private static boolean picks(Node node) {
    return node.op() instanceof Movement || node.op() instanceof MaxPool;
  }

  private static boolean isUnrounded(Node node) {
    return node.type().dtype().isFloat() && node.op() != Conversion.DEQUANTIZE;
  }

  private static boolean isQuantizedConstant(Node node) {
    return node.op() == Conversion.DEQUANTIZE && node.input(0).constant().isPresent();
  }

  private static boolean isZero(Node node) {
    return node.shape().size() == 1
        && node.constant().filter(value -> value.borrowFloats()[0] == 0).isPresent();
  }
}
