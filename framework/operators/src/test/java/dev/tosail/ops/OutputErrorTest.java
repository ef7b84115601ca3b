package dev.tosail.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Origin;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import java.util.List;
import org.junit.jupiter.api.Test;

class OutputErrorTest {
  private final Builder b = new Builder(Origin.UNKNOWN);
  private final Node x = b.input("x", TensorType.of(DType.FLOAT32, 1, 1));
  private final Node pair = b.input("pair", TensorType.of(DType.FLOAT32, 1, 2));
  private final Node joined = Formulas.concat(b, List.of(x, b.add(Unary.SIGMOID, x)), 1);

  private static Tensor row(float first, float second) {
    return Tensor.ofFloats(TensorType.of(DType.FLOAT32, 1, 2), first, second);
  }

  /** The decibels if the second of two values is lost. */
  private static double withoutSecond(Node output, float first, float second) {
    return Difference.decibels(
        new OutputError(new OutputParts(output)).add(row(first, second), row(first, 0)).noise());
  }

  @Test
  void aSmallPartOfAConcatCountsAlone() {
    assertThat(withoutSecond(joined, 640, 0.5f)).isCloseTo(0, within(1e-9));
    assertThat(withoutSecond(joined, 5, 0.5f)).isCloseTo(0, within(1e-9));
    assertThat(withoutSecond(joined, 0.9f, 0.5f)).isGreaterThan(6);
  }

  @Test
  void aQuietClassIsNoPart() {
    assertThat(withoutSecond(b.add(new Softmax(1), pair), 0.999f, 0.001f)).isGreaterThan(59);
  }

  @Test
  void aChannelWithSmallWeightsCountsUnlessItIsDead() {
    assertThat(withoutSecond(linear(1e-3f), 1, 1e-3f)).isCloseTo(0, within(1e-9));
    assertThat(withoutSecond(linear(1e-9f), 1, 1e-9f)).isGreaterThan(100);
  }

  private Node linear(float second) {
    Node weights = b.constant(Tensor.ofFloats(TensorType.of(DType.FLOAT32, 2, 1), 1, second));
    return b.add(
        new Linear(), x, weights, b.constant(Tensor.filled(TensorType.of(DType.FLOAT32, 2), 0)));
  }

  @Test
  void aFillerDoesNotHideTheValuesBesideIt() {
    assertThat(withoutSecond(pair, -1e9f, 2)).isCloseTo(0, within(1e-9));
    assertThat(withoutSecond(pair, -2e4f, 2000)).isGreaterThan(20);
  }

  @Test
  void onlyATopClassThatVariesCanAgree() {
    OutputError error = new OutputError(new OutputParts(pair)).add(row(2, 1), row(9, 0));
    assertThat(error.topAgreement()).isEmpty();
    assertThat(error.add(row(1, 2), row(3, 2)).topAgreement()).hasValue(0.5);
  }
}
