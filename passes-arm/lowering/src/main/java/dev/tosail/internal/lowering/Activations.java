package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Pointwise;
import dev.tosail.ops.tosa.ClampCodes;
import dev.tosail.ops.tosa.Table;
import java.util.List;
import java.util.stream.IntStream;

/** Lowers functions of one value. */
final class Activations {
  private Activations() {}

  /** The clamp is left out only if no code of the actual range lies beyond it. */
  static Node clamp(Node node, Clamp clamp, Builder b) {
    TensorType type = node.type();
    Node x = new Codes(b).requantize(node.input(0), type);
    TensorType pair = type.withShape(Shape.of(2));
    int[] bounds =
        Tensor.ofFloats(
                pair.values(), (float) Math.min(clamp.low(), clamp.high()), (float) clamp.high())
            .quantize(pair)
            .borrowInts();
    return bounds[0] == type.dtype().min() && bounds[1] == type.dtype().max()
        ? x
        : b.add(new ClampCodes(bounds[0], bounds[1]), x);
  }

  /** Evaluates the function on all 256 codes, so the table is exact. */
  static Node table(Node node, Pointwise function, Builder b) {
    Node x = node.input(0);
    if (x.type().dtype() != DType.INT8 || node.type().dtype() != DType.INT8) {
      throw new Refusal("it has a table for int8 only", "Quantize it to int8");
    }
    Shape entries = Shape.of(256);
    Tensor everyCode =
        Tensor.ofInts(x.type().withShape(entries), IntStream.range(-128, 128).toArray());
    Tensor contents =
        function.eval(List.of(everyCode.dequantize())).quantize(node.type().withShape(entries));
    return b.addLike(node.type(), new Table(), x, b.constant(contents.reshape(entries)));
  }
}
