package dev.tosail.ops;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.Arrays;
import java.util.List;

/** Converts values as PyTorch does: floats are truncated to integers, and integers wrap around. */
public record Cast(DType to) implements Elementwise {
  @Override
  public TensorType infer(List<TensorType> in) {
    return TensorType.of(to, Operands.only(in).shape());
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    TensorType type = infer(Operands.typesOf(in));
    if (to.isFloat()) {
      return Tensor.ofFloats(type, in.get(0).borrowFloats());
    }
    long[] values = in.get(0).longs();
    if (to == DType.BOOL) {
      float[] floats = in.get(0).borrowFloats();
      Arrays.setAll(values, i -> floats[i] == 0 ? 0 : 1);
    } else {
      Arrays.setAll(values, i -> wrap(values[i], to));
    }
    return Tensor.ofLongs(type, values);
  }

  static long wrap(long value, DType dtype) {
    int unused = Long.SIZE - dtype.bits();
    return dtype.min() == 0 ? value & dtype.max() : (value << unused) >> unused;
  }
}
