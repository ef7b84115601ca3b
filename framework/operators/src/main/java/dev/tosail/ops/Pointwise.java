package dev.tosail.ops;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;

/** A function of one real value. It is quantized, and lowered to a table, without further code. */
public interface Pointwise extends Elementwise {
  /** The function. */
  double at(double x);

  @Override
  default TensorType infer(List<TensorType> in) {
    Operands.requireFloats(in);
    return Operands.only(in);
  }

  @Override
  default Tensor eval(List<Tensor> in) {
    float[] values = in.get(0).floats();
    for (int i = 0; i < values.length; i++) {
      values[i] = (float) at(values[i]);
    }
    return Tensor.ofFloats(in.get(0).type(), values);
  }
}
