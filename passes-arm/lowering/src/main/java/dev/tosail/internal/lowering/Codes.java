package dev.tosail.internal.lowering;

import com.google.common.primitives.Ints;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.ops.tosa.Mul;
import dev.tosail.ops.tosa.Rescale;
import dev.tosail.ops.tosa.Table;
import java.util.List;
import java.util.Set;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** Builds the rescales and tables that take codes from one scale to another. */
final class Codes {
  /** TOSA shifts right by at least 2, and the rescaled value must stay well inside int32. */
  private static final double LARGEST_FACTOR = 0x1p13;

  private final Builder b;

  Codes(Builder b) {
    this.b = b;
  }

  /** The largest magnitude of a code less its zero point. */
  static long reach(Node x) {
    TensorType type = x.type();
    return Math.max(type.dtype().max() - type.zeroPoint(), type.zeroPoint() - type.dtype().min());
  }

  static TensorType int16(double scale) {
    return TensorType.of(DType.INT16).quantized(DType.INT16, Quantization.of(scale, 0));
  }

  /** Codes less their zero point, times a factor, as int32. */
  Node widen(Node x, double factor) {
    return b.add(
        Rescale.by(List.of(factor), x.type().dtype(), x.type().zeroPoint(), DType.INT32, 0), x);
  }

  /** Codes as they are stored, times a factor, as int32. */
  Node raw(Node x, double factor) {
    return b.add(Rescale.by(List.of(factor), x.type().dtype(), 0, DType.INT32, 0), x);
  }

  /** Codes less their zero point, times a factor, held like a type. */
  Node rescale(Node x, double factor, TensorType like) {
    return rescale(x, List.of(factor), like);
  }

  /** Likewise with a factor for each index of the last axis. */
  Node rescale(Node x, List<Double> factors, TensorType like) {
    if (factors.stream().anyMatch(factor -> factor > LARGEST_FACTOR)) {
      throw tooFine();
    }
    List<Double> distinct = Set.copyOf(factors).size() == 1 ? factors.subList(0, 1) : factors;
    return b.addLike(
        like,
        Rescale.by(
            distinct, x.type().dtype(), x.type().zeroPoint(), like.dtype(), like.zeroPoint()),
        x);
  }

  /** A rescale may saturate a result of at most 30 bits. A larger one wraps around. */
  static void requireRoom(double largestResult) {
    if (largestResult >= 0x1p30) {
      throw tooFine();
    }
  }

  private static Refusal tooFine() {
    return new Refusal(
        "in calibration its result was thousands of times smaller than one step of its operands",
        "Calibrate with data on which this layer is active");
  }

  /** The product of two operands' codes, less their zero points, times a factor. */
  Node product(Node x, Node y, double factor, TensorType like) {
    return rescale(b.add(new Mul(0), widen(x, 1), widen(y, 1)), factor, like);
  }

  /** Reduces an axis and all that follow it. */
  Node reduce(Reduce.Kind kind, Node x, int firstAxis) {
    Node result = x;
    for (int axis = x.shape().rank() - 1; axis >= firstAxis; axis--) {
      result = b.add(new IntegerReduce(kind, axis), result);
    }
    return result;
  }

  /** The sums over an axis and all that follow it, as a vector. */
  Node rowSums(Node x, int firstAxis) {
    return Formulas.reshape(b, reduce(Reduce.Kind.SUM, x, firstAxis), x.shape().size(0, firstAxis));
  }

  /** The shape in which a vector with an element for each row broadcasts over the rows. */
  static Shape perRow(Shape rows, int firstAxis) {
    return rows.replace(
        firstAxis, rows.rank(), Ints.toArray(Shape.ones(rows.rank() - firstAxis).dims()));
  }

  /** The same values, held like another type. */
  Node requantize(Node x, TensorType like) {
    return x.type().equals(like.withShape(x.shape()))
        ? x
        : rescale(x, x.type().scale() / like.scale(), like);
  }

  /**
   * Looks up a function of the code. Its values must fit the operand's kind; from int16 they come
   * out as int32 with 7 fraction bits.
   */
  Node lookUp(Node x, IntToDoubleFunction function) {
    DType dtype = x.type().dtype();
    IntStream codes =
        dtype == DType.INT8
            ? IntStream.range(-128, 128)
            : IntStream.rangeClosed(-256, 256).map(index -> index << 7);
    long[] entries =
        codes
            .mapToLong(
                code ->
                    Math.max(
                        dtype.min(),
                        Math.min(dtype.max(), Math.round(function.applyAsDouble(code)))))
            .toArray();
    return b.add(
        new Table(), x, b.constant(Tensor.ofLongs(TensorType.of(dtype, entries.length), entries)));
  }

  /**
   * Drops the fraction bits of an int16 lookup. The NPU fuses exactly this ending into the table.
   */
  Node roundLookUp(Node looked) {
    return rescale(looked, 0x1p-7, TensorType.of(DType.INT16));
  }
}
