package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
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
import dev.tosail.spi.Call;
import java.util.Arrays;
import java.util.Optional;

/**
 * The quantize and dequantize operators that {@code convert_pt2e} leaves in a model, and {@code
 * fake_quantize}, which is both at once.
 *
 * <p>To PyTorch, codes are plain integers, and each of these operators restates the scale. Here the
 * scale is part of the type, so plain codes are computed from the values, and values from plain
 * codes. A quantize that is followed by its own dequantize needs neither.
 */
final class Quantized {
  private static final String QUANTIZE = "quantized_decomposed.quantize_per_tensor.";

  private Quantized() {}

  static void addTo(Catalog aten) {
    Catalog decomposed = aten.in("quantized_decomposed");
    decomposed.add("quantize_per_tensor", Quantized::quantize);
    decomposed.add("dequantize_per_tensor", Quantized::dequantize);
    aten.add(
        "fake_quantize_per_tensor_affine fake_quantize_per_tensor_affine_cachemask"
            + " _fake_quantize_per_tensor_affine_cachemask_tensor_qparams"
            + " _fake_quantize_learnable_per_tensor_affine",
        Quantized::fake);
  }

  private static Quantization perTensor(Call call) {
    return Quantization.of(fixed(call, "scale"), (int) Math.rint(fixed(call, "zero_point")));
  }

  /** A number, or a tensor that holds one. */
  private static float fixed(Call call, String name) {
    return Calls.known(call.tensor(name))
        .filter(value -> value.shape().size() == 1)
        .orElseThrow(
            () ->
                call.unsupported(
                    "its " + name + " is computed while the model runs",
                    "Quantize statically, or export the float model and pass --calibration"))
        .floats()[0];
  }

  private static Node quantize(Call call) {
    Quantization quantization = perTensor(call);
    call.ignore("dtype");
    Builder b = call.builder();
    Node x = call.tensor("input");
    TensorType plain = call.resultTypes().get(0).withShape(x.shape());
    TensorType type = plain.quantized(plain.dtype(), quantization);
    long lowest = Calls.integer(call, "quant_min");
    long highest = Calls.integer(call, "quant_max");
    Optional<Tensor> weights = x.constant();
    if (weights.isPresent()) {
      return b.constant(codes(weights.get(), type, lowest, highest).as(plain));
    }
    Node rounded = rounded(b, x, type, lowest, highest);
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

  private static Node dequantize(Call call) {
    Quantization quantization = perTensor(call);
    call.ignore("quant_min", "quant_max", "dtype", "out_dtype");
    Builder b = call.builder();
    Node x = call.tensor("input");
    TensorType type = x.type().quantized(x.type().dtype(), quantization);
    if (x.op() instanceof Cast && x.origin().operator().startsWith(QUANTIZE)) {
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

  /** Its codes never show, so they may be shifted into the narrowest signed type that has room. */
  private static Node fake(Call call) {
    Quantization given = perTensor(call);
    call.ignore("grad_factor");
    Builder b = call.builder();
    Node x = call.tensor("self");
    if (call.optionalTensor("fake_quant_enabled").isPresent()
        && fixed(call, "fake_quant_enabled") == 0) {
      return x;
    }
    long lowest = Calls.integer(call, "quant_min");
    long highest = Calls.integer(call, "quant_max");
    DType dtype =
        highest - lowest < 1 << 8
            ? DType.INT8
            : highest - lowest < 1 << 16 ? DType.INT16 : DType.INT32;
    // The shift comes as near as it can to a zero point of 0, which weights and int16 need.
    long shift =
        Longs.constrainToRange(-given.zeroPoint(), dtype.min() - lowest, dtype.max() - highest);
    TensorType type =
        x.type()
            .quantized(
                dtype, Quantization.of(given.scale(), Ints.checkedCast(given.zeroPoint() + shift)));
    return Calls.known(x)
        .map(
            values ->
                b.dequantize(b.constant(codes(values, type, lowest + shift, highest + shift))))
        .orElseGet(() -> rounded(b, x, type, lowest + shift, highest + shift));
  }

  private static Tensor codes(Tensor values, TensorType type, long lowest, long highest) {
    long[] codes = values.quantize(type).longs();
    Arrays.setAll(codes, i -> Math.max(lowest, Math.min(highest, codes[i])));
    return Tensor.ofLongs(type, codes);
  }

  /** Between two conversions, the accelerator can apply narrower limits to the codes. */
  private static Node rounded(Builder b, Node values, TensorType type, long lowest, long highest) {
    Node rounded = rounded(b, values, type);
    if (lowest <= type.dtype().min() && highest >= type.dtype().max()) {
      return rounded;
    }
    Clamp limits =
        new Clamp(
            (lowest - type.zeroPoint()) * type.scale(),
            (highest - type.zeroPoint()) * type.scale());
    return rounded(b, b.add(limits, rounded), type);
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
            DType.INT8, Quantization.of(given.scale(), given.zeroPoint() + Byte.MIN_VALUE))
        : type;
  }

  private static Tensor signed(Tensor codes) {
    return codes.type().dtype() == DType.UINT8 ? codes.quantize(signed(codes.type())) : codes;
  }
}
