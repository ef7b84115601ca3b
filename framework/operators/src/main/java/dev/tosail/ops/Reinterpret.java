package dev.tosail.ops;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ir.View;
import java.util.Arrays;
import java.util.List;

/**
 * The same bytes as another kind of one byte, without quantization. Only 0 and 1 may be read as
 * booleans. At a region's border it lets the accelerator take a kind that it does not have.
 */
public record Reinterpret(DType to) implements View {
  /** A node's bytes as a kind: the node itself if it has that, and a constant for a constant. */
  public static Node as(Builder b, Node x, DType to) {
    if (x.type().equals(TensorType.of(to, x.shape()))) {
      return x;
    }
    Reinterpret op = new Reinterpret(to);
    return x.op() instanceof Reinterpret
        ? as(b, x.input(0), to)
        : x.constant()
            .map(value -> b.constant(op.eval(List.of(value))))
            .orElseGet(() -> b.add(op, x));
  }

  @Override
  public TensorType infer(List<TensorType> in) {
    TensorType result = TensorType.of(to, Operands.only(in).shape());
    Operands.requireOneOf(in.get(0), DType.BOOL, DType.UINT8, DType.INT8);
    Operands.requireOneOf(result, DType.BOOL, DType.UINT8, DType.INT8);
    return result;
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    long[] values = in.get(0).longs();
    if (to != DType.BOOL) {
      Arrays.setAll(values, i -> Cast.wrap(values[i], to));
    }
    return Operands.exact(infer(Operands.typesOf(in)), values);
  }

  @Override
  public boolean onCodes() {
    return true;
  }
}
