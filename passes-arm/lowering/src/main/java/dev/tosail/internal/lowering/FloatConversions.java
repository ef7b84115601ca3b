package dev.tosail.internal.lowering;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reinterpret;
import dev.tosail.ops.Unary;
import dev.tosail.ops.tosa.FloatCast;
import dev.tosail.ops.tosa.Logic;
import dev.tosail.spi.Target;
import java.util.Set;
import java.util.function.DoubleUnaryOperator;

/** Lowers casts, quantize and dequantize, where one side is floats. */
final class FloatConversions {
  private static final Set<DType> CASTABLE =
      Set.of(DType.BOOL, DType.INT8, DType.INT16, DType.INT32, DType.FLOAT16, DType.FLOAT32);

  private FloatConversions() {}

  static Node cast(Real x, DType to) {
    DType from = x.node().type().dtype();
    if (from == DType.UINT8 && CASTABLE.contains(to)) {
      Real signed = new Real(x.b(), UnsignedBytes.signed(x.b(), x.node())).as(to);
      return signed.below(0).choose(signed.plus(1 << Byte.SIZE), signed).node();
    }
    if (to == DType.UINT8 && CASTABLE.contains(from)) {
      return Reinterpret.as(x.b(), x.as(DType.INT8).node(), to);
    }
    if (!CASTABLE.contains(from) || !CASTABLE.contains(to)) {
      throw new Refusal(
          "TOSA cannot convert " + from + " to " + to,
          "Convert outside the model, or at its inputs and outputs");
    }
    if (from == to) {
      return x.node();
    }
    if (from == DType.BOOL) {
      Real one =
          new Real(
              x.b(),
              x.b()
                  .constant(
                      Tensor.filled(TensorType.of(to, Shape.ones(x.node().shape().rank())), 1)));
      return x.choose(one, one.number(0)).node();
    }
    if (to == DType.BOOL) {
      return Formulas.binary(x.b(), Logic.LOGICAL_XOR, x.is(0).node(), 1);
    }
    return (to.isFloat() ? x : wrapped(x.as(DType.FLOAT32).then(Unary.TRUNC), to))
        .then(new FloatCast(to))
        .node();
  }

  /** TOSA saturates where PyTorch wraps around. */
  private static Real wrapped(Real whole, DType to) {
    double period = Math.scalb(1.0, to.bits());
    return to == DType.INT32
        ? whole
        : whole.minus(whole.plus(period / 2).times(1 / period).then(Unary.FLOOR).times(period));
  }

  static Node dequantize(Real codes) {
    TensorType type = codes.node().type();
    Real steps = codes.then(new FloatCast(DType.FLOAT32)).plus(-type.zeroPoint());
    return steps.times(scales(codes.b(), type, scale -> scale)).node();
  }

  /** Bit for bit as the runtime's kernel, which rounds before it adds the zero point. */
  static Node quantize(Real x, TensorType type, Target target) {
    Real steps = x.as(DType.FLOAT32).times(scales(x.b(), type, scale -> 1f / (float) scale));
    if (type.zeroPoint() == 0) {
      return steps.then(new FloatCast(type.dtype())).node();
    }
    if (type.dtype() == DType.INT8 && target.has("int")) {
      return new Codes(x.b()).rescale(steps.then(new FloatCast(DType.INT16)).node(), 1, type);
    }
    return steps.then(Unary.ROUND).plus(type.zeroPoint()).then(new FloatCast(type.dtype())).node();
  }

  private static Real scales(Builder b, TensorType type, DoubleUnaryOperator form) {
    Quantization q = type.quantization().orElseThrow();
    float[] values = new float[q.scales().size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = (float) form.applyAsDouble(q.scale(i));
    }
    Shape ones = Shape.ones(type.shape().rank());
    Shape shape = q.axis().isPresent() ? ones.with(q.axis().getAsInt(), values.length) : ones;
    return new Real(b, b.constant(Tensor.ofFloats(TensorType.of(DType.FLOAT32, shape), values)));
  }
}
