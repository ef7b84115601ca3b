package dev.tosail.ops.tosa;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.internal.ops.Operands;
import dev.tosail.internal.ops.Windows;
import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Window;
import java.util.List;

/** What TOSA's convolutions share. */
final class Accumulation {
  private Accumulation() {}

  static TensorType infer(List<TensorType> in, Window window, int inputZeroPoint, int outputs) {
    Operands.requireCount(in, 3);
    DType kind = in.get(0).dtype();
    if (kind.isFloat()) {
      Operands.requireOneOf(in.get(1), kind);
    } else {
      Operands.requireOneOf(in.get(0), DType.INT8, DType.INT16);
      Operands.requireOneOf(in.get(1), DType.INT8, DType.INT4);
    }
    Rescale.requireZeroPoint(kind, inputZeroPoint);
    DType sum = kind.isFloat() ? kind : kind == DType.INT8 ? DType.INT32 : DType.INT48;
    checkArgument(
        in.get(2).codes().equals(TensorType.of(sum, outputs)),
        "the bias must be %s[%s]",
        sum,
        outputs);
    return TensorType.of(sum, Windows.slideExactly(window, in.get(0)).with(3, outputs));
  }

  static Tensor withBias(TensorType type, long[] sums, Tensor bias) {
    long[] addends = bias.longs();
    for (int start = 0; start < sums.length; start += addends.length) {
      for (int channel = 0; channel < addends.length; channel++) {
        sums[start + channel] += addends[channel];
      }
    }
    return Operands.exact(type, sums);
  }
}
