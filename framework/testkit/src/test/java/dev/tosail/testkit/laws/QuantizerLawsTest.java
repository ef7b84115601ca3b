package dev.tosail.testkit.laws;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Quantization;
import dev.tosail.ops.Unary;
import dev.tosail.spi.Annotation;
import dev.tosail.spi.QuantizationContext;
import dev.tosail.spi.QuantizationSpec;
import dev.tosail.spi.Quantizer;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Each law fails for a quantizer that breaks it. */
class QuantizerLawsTest {
  private static final QuantizationSpec OBSERVED =
      new QuantizationSpec.Observed(DType.INT8, false, true);
  private static final QuantizationSpec ZERO_TO_ONE =
      new QuantizationSpec.Fixed(DType.INT8, Quantization.of(1 / 256.0, -128));

  private record Claiming(Unary function, Supplier<Annotation> annotation) implements Quantizer {
    @Override
    public String id() {
      return "claiming";
    }

    @Override
    public Optional<Annotation> annotate(Node node, QuantizationContext context) {
      return node.op() == function ? Optional.of(annotation.get()) : Optional.empty();
    }
  }

  private record Of(Claiming quantizer) implements QuantizerLaws {
    @Override
    public Graphs graphs() {
      return Graphs.floats().only(d -> d.add(d.oneIn(2) ? Unary.SIGMOID : Unary.TANH, d.operand()));
    }
  }

  private static QuantizerLaws laws(
      Unary function, QuantizationSpec operand, QuantizationSpec result) {
    return new Of(new Claiming(function, () -> new Annotation(List.of(operand), result)));
  }

  @Test
  void aQuantizerMustClaimSomething() {
    assertThatThrownBy(laws(Unary.EXP, OBSERVED, OBSERVED)::fires)
        .hasMessageContaining("claimed in no graph");
  }

  @Test
  void weightsMustBeConstant() {
    QuantizationSpec weights = new QuantizationSpec.Weights(DType.INT8, OptionalInt.empty());
    assertThatThrownBy(laws(Unary.TANH, weights, OBSERVED)::fitsItsNodes)
        .hasMessageContaining("operand 0 of tanh");
  }

  @Test
  void aFixedRangeMustHoldTheResult() {
    laws(Unary.SIGMOID, OBSERVED, ZERO_TO_ONE).keepsValuesInRange();
    assertThatThrownBy(laws(Unary.TANH, OBSERVED, ZERO_TO_ONE)::keepsValuesInRange)
        .hasMessageContaining("within the ranges of");
  }

  @Test
  void anOperandThatDoesNotSaturateIsCaught() {
    assertThatThrownBy(
            laws(Unary.TANH, new QuantizationSpec.Shared(true), OBSERVED)::keepsValuesInRange)
        .hasMessageContaining("within the ranges of");
  }

  @Test
  void stateIsCaught() {
    Iterator<QuantizationSpec> results = Iterables.cycle(OBSERVED, ZERO_TO_ONE).iterator();
    QuantizerLaws laws =
        new Of(
            new Claiming(Unary.SIGMOID, () -> new Annotation(List.of(OBSERVED), results.next())));
    assertThatThrownBy(laws::givesSameAnswerTwice).hasMessageContaining("and then");
  }
}
