package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Op;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Convolution;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Window;
import dev.tosail.ops.tosa.Conv2d;
import dev.tosail.ops.tosa.DepthwiseConv2d;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Lowers the layers that have weights to a convolution and the rescale of its sums. */
final class Convolutions {
  private static final Permutation TO_OHWI = Permutation.of(0, 2, 3, 1);
  private static final Permutation TO_HWCM = Permutation.of(2, 3, 0, 1);

  private final Builder b;

  Convolutions(Builder b) {
    this.b = b;
  }

  Node convolution(Node node, Convolution conv) {
    return ChannelsLast.slide(
        node.input(0),
        conv.window(),
        b,
        (x, window) -> {
          int channels = x.shape().dim(3);
          return conv.groups() == channels && channels > 1
              ? depthwise(node, x, window)
              : grouped(node, x, window, conv.groups());
        });
  }

  /** The rows keep their axes, so that the layout phase can carry an order through them. */
  Node linear(Node node) {
    Node x = node.input(0);
    int rank = x.shape().rank();
    Node rows =
        rank <= 4
            ? Formulas.withRank(b, x, 4)
            : Formulas.reshape(b, x, x.shape().replace(0, rank - 3, x.shape().size(0, rank - 3)));
    return Formulas.reshape(b, grouped(node, rows, Window.of(1, 1), 1), node.shape());
  }

  private Node depthwise(Node node, Node x, Window window) {
    int outputs = node.input(1).shape().dim(0);
    int channels = x.shape().dim(3);
    Node weights =
        Formulas.transpose(
            b,
            weights(node, new Shape(window.kernel()).replace(0, 0, channels, outputs / channels)),
            TO_HWCM);
    return finish(node, new DepthwiseConv2d(window, x.type().zeroPoint()), x, weights, 0, outputs);
  }

  /** TOSA has no groups, so each is a convolution of its own. */
  private Node grouped(Node node, Node x, Window window, int groups) {
    int inputs = x.shape().dim(3) / groups;
    int outputs = node.input(1).shape().dim(0) / groups;
    Node weights =
        Formulas.transpose(
            b,
            weights(node, new Shape(window.kernel()).replace(0, 0, groups * outputs, inputs)),
            TO_OHWI);
    Conv2d conv = new Conv2d(window, x.type().zeroPoint());
    return Formulas.concat(
        b,
        IntStream.range(0, groups)
            .mapToObj(
                group ->
                    finish(
                        node,
                        conv,
                        Formulas.slice(b, x, 3, group * inputs, inputs),
                        Formulas.slice(b, weights, 0, group * outputs, outputs),
                        group * outputs,
                        outputs))
            .toList(),
        3);
  }

  private Node weights(Node node, Shape shape) {
    Quantization scales = node.input(1).type().quantization().orElseThrow();
    if (scales.zeroPoint() != 0 || scales.axis().orElse(0) != 0) {
      throw new Refusal(
          "its weights are not symmetric with a scale for each output channel", "Quantize them so");
    }
    return b.constant(node.input(1).constant().orElseThrow().reshape(shape));
  }

  /**
   * Computes a run of output channels. The bias is brought to the scale of the sums, at which a
   * quantizer need not have left it.
   */
  private Node finish(Node node, Op conv, Node x, Node weights, int first, int count) {
    Quantization weightScales = node.input(1).type().quantization().orElseThrow();
    Quantization biasScales = node.input(2).type().quantization().orElseThrow();
    DType sumType = x.type().dtype() == DType.INT8 ? DType.INT32 : DType.INT48;
    long[] given = node.input(2).constant().orElseThrow().longs();
    long[] bias = new long[count];
    List<Double> factors = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      double sumScale = x.type().scale() * weightScales.scale(first + i);
      bias[i] =
          Math.round(
              (given[first + i] - biasScales.zeroPoint())
                  * (biasScales.scale(first + i) / sumScale));
      if (bias[i] < sumType.min() || bias[i] > sumType.max()) {
        throw new Refusal("its bias overflows " + sumType, "Give its weights a coarser scale");
      }
      factors.add(sumScale / node.type().scale());
    }
    Node sums =
        b.add(conv, x, weights, b.constant(Tensor.ofLongs(TensorType.of(sumType, count), bias)));
    return new Codes(b).rescale(sums, factors, node.type());
  }
}
