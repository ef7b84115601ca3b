package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Floats;
import com.google.common.primitives.Ints;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Conversion;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Cast;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Formulas;
import dev.tosail.spi.Binding;
import dev.tosail.spi.Call;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.LongStream;

/**
 * The quantize and dequantize operators that {@code convert_pt2e} leaves in a model.
 *
 * <p>To PyTorch, codes are plain integers, and each of these operators restates the scale. Here the
 * scale is part of the type, so plain codes are computed from the values, and values from plain
 * codes. A quantize that is followed by its own dequantize needs neither.
 */
final class Quantized {
  private static final String NAMESPACE = "quantized_decomposed.";
  private static final String QUANTIZE = NAMESPACE + "quantize_per_tensor.default";

  static final List<Binding> BINDINGS =
      List.of(
          Binding.of(QUANTIZE, call -> quantize(call, perTensor(call))),
          Binding.of(
              NAMESPACE + "dequantize_per_tensor.default",
              call -> dequantize(call, perTensor(call))),
          Binding.of(
              NAMESPACE + "quantize_per_channel.default", call -> quantize(call, perChannel(call))),
          Binding.of(
              NAMESPACE + "dequantize_per_channel.default",
              call -> dequantize(call, perChannel(call))));

  private Quantized() {}

  private static Quantization perTensor(Call call) {
    return Quantization.of(
        (float) call.number("scale").orElse(Double.NaN),
        Ints.checkedCast(Calls.integer(call, "zero_point")));
  }

  private static Quantization perChannel(Call call) {
    Node x = call.tensor("input");
    Optional<Tensor> scales = Calls.known(call.tensor("scales"));
    long[] zeroPoints =
        call.optionalTensor("zero_points")
            .map(
                given ->
                    Calls.known(given).stream().flatMapToLong(all -> LongStream.of(all.longs())))
            .orElseGet(() -> LongStream.of(0))
            .distinct()
            .toArray();
    if (scales.isEmpty() || zeroPoints.length != 1 || Calls.known(x).isEmpty()) {
      throw call.unsupported(
          "a scale for each channel is supported only for weights with a single zero point",
          "Quantize weights symmetrically, and activations per tensor");
    }
    return new Quantization(
        Floats.asList(scales.get().borrowFloats()).stream().map(Float::doubleValue).toList(),
        Ints.checkedCast(zeroPoints[0]),
        OptionalInt.of(Calls.axis(Calls.integer(call, "axis"), x.shape().rank())));
  }

  private static Node quantize(Call call, Quantization quantization) {
    call.ignore("dtype");
    Builder b = call.builder();
    Node x = call.tensor("input");
    TensorType plain = call.resultTypes().get(0).withShape(x.shape());
    TensorType type = plain.quantized(plain.dtype(), quantization);
    long lowest = Calls.integer(call, "quant_min");
    long highest = Calls.integer(call, "quant_max");
    Optional<Tensor> weights =
        quantization.axis().isPresent() || x.constant().isPresent()
            ? Calls.known(x)
            : Optional.empty();
    if (weights.isPresent()) {
      long[] codes = weights.get().quantize(type).longs();
      Arrays.setAll(codes, i -> Math.max(lowest, Math.min(highest, codes[i])));
      return b.constant(Tensor.ofLongs(plain, codes));
    }
    Node rounded = rounded(b, x, type);
    if (lowest > plain.dtype().min() || highest < plain.dtype().max()) {
      // Between two conversions, the accelerator can apply the narrower limits to the codes.
      Clamp limits =
          new Clamp(
              (lowest - type.zeroPoint()) * type.scale(),
              (highest - type.zeroPoint()) * type.scale());
      rounded = rounded(b, b.add(limits, rounded), type);
    }
    // A cast cuts towards zero, so the steps are counted from the lowest code.
    long first = plain.dtype().min();
    Node steps =
        Formulas.binary(
            b,
            Binary.ADD,
            Formulas.binary(b, Binary.DIVIDE, rounded, type.scale()),
            type.zeroPoint() - first + 0.5);
    return Formulas.cast(
        b,
        Formulas.binary(b, Binary.ADD, Formulas.cast(b, steps, DType.INT32), (double) first),
        plain.dtype());
  }

  private static Node dequantize(Call call, Quantization quantization) {
    call.ignore("quant_min", "quant_max", "dtype", "out_dtype");
    Builder b = call.builder();
    Node x = call.tensor("input");
    TensorType type = x.type().quantized(x.type().dtype(), quantization);
    if (x.op() instanceof Cast && x.origin().operator().equals(QUANTIZE)) {
      Node values = x;
      while (values.op() != Conversion.DEQUANTIZE) {
        values = values.input(0);
      }
      if (values.input(0).type().equals(signed(type))) {
        return values;
      }
    }
    Optional<Tensor> weights = Calls.known(x);
    if (weights.isPresent()) {
      return b.dequantize(b.constant(signed(weights.get().as(type))));
    }
    Node steps =
        Formulas.binary(b, Binary.SUBTRACT, Formulas.cast(b, x, DType.FLOAT32), type.zeroPoint());
    return rounded(b, Formulas.binary(b, Binary.MULTIPLY, steps, type.scale()), type);
  }

  private static Node rounded(Builder b, Node values, TensorType type) {
    checkArgument(type.dtype().bits() <= Short.SIZE, "activations may have at most 16 bits");
    return b.dequantize(b.quantize(values, signed(type)));
  }

  /**
   * TOSA computes on signed codes. Those of uint8 stand for the same values once they are shifted.
   */
  private static TensorType signed(TensorType type) {
    Quantization given = type.quantization().orElseThrow();
    return type.dtype() == DType.UINT8
        ? type.quantized(
            DType.INT8,
            new Quantization(given.scales(), given.zeroPoint() + Byte.MIN_VALUE, given.axis()))
        : type;
  }

  private static Tensor signed(Tensor codes) {
    return codes.type().dtype() == DType.UINT8 ? codes.quantize(signed(codes.type())) : codes;
  }
}
