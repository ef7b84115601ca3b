package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Pointwise;
import dev.tosail.ops.Unary;
import dev.tosail.ops.tosa.ClampCodes;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.Mul;
import dev.tosail.ops.tosa.Table;
import java.util.Arrays;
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

  /** From int8 to int8 the table is exact. Any other is interpolated. */
  static Node table(Node node, Pointwise function, Builder b) {
    Node x = node.input(0);
    if (function instanceof Unary unary
        && unary.dropsFraction()
        && x.type().dtype() == DType.INT16
        && x.type().scale() >= 0x1p-16
        && x.type().scale() <= 1) {
      return whole(node, unary, b);
    }
    if (x.type().dtype() != DType.INT8 || node.type().dtype() != DType.INT8) {
      return interpolated(node, function, b);
    }
    Shape entries = Shape.of(256);
    Tensor everyCode =
        Tensor.ofInts(x.type().withShape(entries), IntStream.range(-128, 128).toArray());
    Tensor contents =
        function.eval(List.of(everyCode.dequantize())).quantize(node.type().withShape(entries));
    return b.addLike(node.type(), new Table(), x, b.constant(contents.reshape(entries)));
  }

  /** A table would smear each jump. A rescale rounds, once just under a half is taken off. */
  private static Node whole(Node node, Unary function, Builder b) {
    Codes codes = new Codes(b);
    double unit = node.input(0).type().scale() / 0x1p14;
    double half = Math.ceil(0.5 / unit) - 1;
    Node fine = codes.widen(node.input(0), 0x1p14);
    Node excess =
        function == Unary.TRUNC
            ? Formulas.binary(
                b,
                IntegerBinary.MAXIMUM,
                Formulas.binary(b, IntegerBinary.MINIMUM, fine, half),
                -half)
            : Formulas.scalar(b, fine, function == Unary.FLOOR ? half : -half);
    Node whole =
        codes.rescale(b.add(IntegerBinary.SUB, fine, excess), unit, TensorType.of(DType.INT32));
    // A rescale alone cannot magnify 1 to the largest code.
    return codes.rescale(
        Formulas.binary(b, new Mul(0), whole, 8), 1 / (8 * node.type().scale()), node.type());
  }

  private static Node interpolated(Node node, Pointwise function, Builder b) {
    Codes codes = new Codes(b);
    Node x = codes.requantize(node.input(0), inInt16(node.input(0).type()));
    float[] inputs = new float[513];
    for (int i = 0; i < inputs.length; i++) {
      inputs[i] = (float) ((i - 256) * 128 * x.type().scale());
    }
    Tensor knots = Tensor.ofFloats(TensorType.of(DType.FLOAT32, inputs.length), inputs);
    TensorType type = inInt16(node.type()).withShape(knots.shape());
    Tensor values = function.eval(List.of(knots));
    long[] entries = values.quantize(type).longs();
    if (IntStream.range(1, entries.length)
        .anyMatch(i -> Math.abs(entries[i] - entries[i - 1]) > Short.MAX_VALUE)) {
      // TOSA holds the step to the next entry in int16 too.
      Arrays.setAll(entries, i -> Math.floorDiv(entries[i], 2));
      type = Codes.int16(2 * type.scale());
    }
    Node contents = b.constant(Tensor.ofLongs(TensorType.of(DType.INT16, entries.length), entries));
    return codes.requantize(
        codes.rescale(b.add(new Table(), x, contents), 0x1p-7, type), node.type());
  }

  /** Each int8 code falls on an entry of the table. */
  private static TensorType inInt16(TensorType type) {
    return type.dtype() == DType.INT8 ? Codes.int16(type.scale() / 128) : type;
  }
}
