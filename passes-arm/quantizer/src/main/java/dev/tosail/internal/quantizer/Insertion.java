package dev.tosail.internal.quantizer;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Conversion;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.TensorType;
import dev.tosail.spi.Annotation;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.QuantizationSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * Puts each annotated operand and result through a quantize and a dequantize. Constants are rounded
 * on the spot, unless weights are to keep their quantize nodes.
 */
final class Insertion implements PassContext.Mapper {
  private final Map<Node, Annotation> annotations;
  private final Sharing sharing;
  private final double smallestScale;
  private final boolean foldsWeights;

  Insertion(
      Map<Node, Annotation> annotations,
      Sharing sharing,
      double smallestScale,
      boolean foldsWeights) {
    this.annotations = annotations;
    this.sharing = sharing;
    this.smallestScale = smallestScale;
    this.foldsWeights = foldsWeights;
  }

  @Override
  public Node map(Node original, Node rebuilt, Builder b) {
    Annotation annotation = annotations.get(original);
    if (annotation == null) {
      return rebuilt;
    }
    List<QuantizationSpec> specs = annotation.operands();
    List<Node> operands = new ArrayList<>(rebuilt.inputs());
    for (int i = 0; i < specs.size(); i++) {
      if (Sharing.isActivation(specs.get(i))) {
        operands.set(
            i,
            rounded(
                operands.get(i),
                sharing.ofOperand(original, i).typeOf(original.input(i), smallestScale),
                b));
      } else if (specs.get(i) instanceof QuantizationSpec.Weights spec) {
        roundWeights(original, specs, i, spec, operands, b);
      }
    }
    Node node = rebuilt.withInputs(operands);
    return Sharing.isActivation(annotation.result())
        ? rounded(node, sharing.ofResult(original).typeOf(original, smallestScale), b)
        : node;
  }

  /** Rounds the weights and the bias together, since each one's scale depends on the other. */
  private void roundWeights(
      Node layer,
      List<QuantizationSpec> specs,
      int index,
      QuantizationSpec.Weights spec,
      List<Node> operands,
      Builder b) {
    OptionalInt biasIndex =
        IntStream.range(0, specs.size())
            .filter(
                i -> specs.get(i) instanceof QuantizationSpec.Bias bias && bias.weights() == index)
            .findFirst();
    double inputScale = 1;
    float[] bias = {};
    if (biasIndex.isPresent()) {
      int input = ((QuantizationSpec.Bias) specs.get(biasIndex.getAsInt())).input();
      inputScale =
          sharing.ofOperand(layer, input).typeOf(layer.input(input), smallestScale).scale();
      bias = layer.input(biasIndex.getAsInt()).constant().orElseThrow().borrowFloats();
    }
    Node weights = layer.input(index);
    Quantization scales =
        WeightScales.ofWeights(
            layer, weights.constant().orElseThrow(), spec, bias, inputScale, smallestScale);
    TensorType codes = weights.type().quantized(spec.dtype(), scales);
    operands.set(
        index,
        foldsWeights ? rounded(weights, codes, b) : b.dequantize(b.quantize(weights, codes)));
    if (biasIndex.isPresent()) {
      Node node = layer.input(biasIndex.getAsInt());
      operands.set(
          biasIndex.getAsInt(),
          rounded(
              node,
              node.type().quantized(DType.INT32, WeightScales.ofBias(scales, inputScale)),
              b));
    }
  }

  static Node rounded(Node values, TensorType type, Builder b) {
    if (values.op() == Conversion.DEQUANTIZE && values.input(0).type().equals(type)) {
      return values;
    }
    return b.dequantize(
        values
            .constant()
            .map(tensor -> b.constant(tensor.quantize(type)))
            .orElseGet(() -> b.quantize(values, type)));
  }
}
