package dev.tosail.internal.compiler.firmware;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Conversion;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.KernelCall;
import dev.tosail.ir.Node;
import dev.tosail.ir.Origin;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Unary;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GoldenTolerancesTest {
  private static final float SCALE = 0.0123f;

  /** The kernel adds this to round to a whole number, in one step with its product. */
  private static final float MAGIC = 0x1.8p23f;

  private final Builder b = new Builder(Origin.UNKNOWN);
  private final Node x = b.input("x", TensorType.of(DType.FLOAT32, 17));

  /** A value that the kernel's own formula rounds otherwise than a plain product does. */
  private static float nearTie() {
    float inverse = 1 / SCALE;
    return IntStream.range(0, 100)
        .mapToObj(code -> (code + 0.5f) * SCALE)
        .filter(value -> Math.fma(value, inverse, MAGIC) - MAGIC != Math.rint(value * inverse))
        .findFirst()
        .orElseThrow();
  }

  private Node quantized(Node floats, String library) {
    return b.addLike(
        floats.type().quantized(DType.INT8, Quantization.of(SCALE, 3)),
        new KernelCall(
            Conversion.QUANTIZE, library + "::quantize_per_tensor.out", List.of(), List.of()),
        floats);
  }

  private double tolerance(Node output, int position, float value) {
    float[] values = new float[x.shape().size()];
    values[position] = value;
    List<Tensor> sources = List.of(Tensor.ofFloats(x.type(), values));
    Graph program = Graph.of(List.of(x), List.of(output));
    return GoldenTolerances.of(program, sources, program.evaluate(sources)).get(0);
  }

  @ParameterizedTest
  @CsvSource({"cortex_m, 15, 1", "cortex_m, 16, 0", "quantized_decomposed, 15, 0"})
  void onlyAValueInAVectorOfTheHeliumKernelMayGetAnotherCode(
      String library, int position, double steps) {
    assertThat(tolerance(quantized(x, library), position, nearTie())).isEqualTo(steps);
    assertThat(tolerance(quantized(x, library), position, 0.5f)).isZero();
  }

  @Test
  void aFloatKernelMayChangeLastBitsAndSoACode() {
    Node sine = b.add(new KernelCall(Unary.SIN, "aten::sin.out", List.of(), List.of()), x);

    assertThat(tolerance(sine, 0, 0.5f)).isCloseTo(1e-3 * Math.sin(0.5), within(1e-9));
    assertThat(tolerance(quantized(sine, "quantized_decomposed"), 0, 0.5f)).isEqualTo(1);
  }
}
