package dev.tosail.ops.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.Optional;

/**
 * Looks codes up in the second operand. Int8 has 256 entries. Int16 has 513, between which it
 * interpolates, giving int32 with 7 fraction bits.
 */
public record Table() implements CodeOp {
  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireCount(in, 2);
    Operands.requireOneOf(in.get(0), DType.INT8, DType.INT16);
    boolean narrow = in.get(0).dtype() == DType.INT8;
    checkArgument(
        in.get(1).codes().equals(TensorType.of(in.get(0).dtype(), narrow ? 256 : 513)),
        "the contents do not fit");
    return TensorType.of(narrow ? DType.INT8 : DType.INT32, in.get(0).shape());
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    int[] codes = in.get(0).borrowInts();
    int[] entries = in.get(1).borrowInts();
    int[] result = new int[codes.length];
    for (int i = 0; i < result.length; i++) {
      result[i] = entries.length == 256 ? entries[codes[i] + 128] : interpolate(entries, codes[i]);
    }
    return Tensor.ofInts(infer(Operands.typesOf(in)), result);
  }

  private static int interpolate(int[] entries, int code) {
    int index = (code + 32768) >> 7;
    int slope = entries[index + 1] - entries[index];
    if (slope != (short) slope) {
      throw new ArithmeticException("neighbouring table entries differ by " + slope);
    }
    return (entries[index] << 7) + slope * (code & 0x7f);
  }

  @Override
  public Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    return Optional.of(new Reordered(this, List.of(Optional.of(order), Optional.empty())));
  }

  @Override
  public String tosaName() {
    return "TABLE";
  }
}
