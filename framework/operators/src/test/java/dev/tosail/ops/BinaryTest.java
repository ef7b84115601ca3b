package dev.tosail.ops;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.DType;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BinaryTest {
  /** Counts up along those axes of {@code [2, 3, 4]} whose bits are set. The others have size 1. */
  private static Tensor along(int axes) {
    int[] dims =
        IntStream.range(0, 3).map(axis -> (axes >> axis) % 2 == 0 ? 1 : axis + 2).toArray();
    TensorType type = TensorType.of(DType.FLOAT32, dims);
    return Tensor.ofInts(type, IntStream.rangeClosed(1, type.shape().size()).toArray());
  }

  @Test
  void multipliesAlikeAlongWhateverAxesTheOperandsAreBroadcast() {
    for (int axes = 0; axes < 64; axes++) {
      List<Tensor> operands = List.of(along(axes / 8), along(axes % 8));
      Tensor product = Binary.MULTIPLY.eval(operands);
      List<Tensor> whole = operands.stream().map(x -> Operands.expand(x, product.shape())).toList();
      assertThat(product.floats()).isEqualTo(Binary.MULTIPLY.eval(whole).floats());
    }
  }
}
