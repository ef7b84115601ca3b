package dev.tosail.internal.fallback;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorBytes;
import dev.tosail.ir.TensorType;
import dev.tosail.ir.View;
import java.nio.ByteBuffer;
import java.util.List;

/** The bytes that hold 8-bit codes, read as numbers from 0 to 255. */
public record UnsignedCodes() implements View {
  @Override
  public TensorType infer(List<TensorType> in) {
    checkArgument(
        in.size() == 1 && in.get(0).dtype().bits() == Byte.SIZE, "expected one operand of bytes");
    return TensorType.of(DType.UINT8, in.get(0).shape());
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    Tensor codes = in.get(0);
    return TensorBytes.decode(
        infer(List.of(codes.type())), ByteBuffer.wrap(TensorBytes.encode(codes)));
  }

  @Override
  public boolean onCodes() {
    return true;
  }
}
