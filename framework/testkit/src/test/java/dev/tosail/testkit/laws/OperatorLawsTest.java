package dev.tosail.testkit.laws;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tosail.ir.DType;
import dev.tosail.ir.Op;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Cast;
import dev.tosail.ops.Elementwise;
import dev.tosail.ops.Softmax;
import dev.tosail.ops.tosa.Clz;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Each law fails for an operator that breaks it. */
class OperatorLawsTest {
  /** Computes a softmax along the first axis, with one fault. */
  public enum Faulty implements Elementwise {
    WRONG_TYPE,
    WRITES_TO_OPERAND,
    NOT_ELEMENTWISE,
    PREPARES_OTHERWISE;

    @Override
    public TensorType infer(List<TensorType> in) {
      return in.get(0);
    }

    @Override
    public Tensor eval(List<Tensor> in) {
      if (this == WRITES_TO_OPERAND) {
        in.get(0).borrowFloats()[0] /= 2;
      }
      return this == WRONG_TYPE ? new Cast(DType.INT32).eval(in) : new Softmax(0).eval(in);
    }

    @Override
    public Evaluator prepare(List<TensorType> in, List<Optional<Tensor>> constants) {
      return this == PREPARES_OTHERWISE ? operands -> operands : this::evalAll;
    }
  }

  /** No library lists it, no pass lowers it, and the CPU has no kernel for it. */
  public record Unlowered() implements Op {
    @Override
    public TensorType infer(List<TensorType> in) {
      return in.get(0);
    }

    @Override
    public Tensor eval(List<Tensor> in) {
      return in.get(0);
    }
  }

  private static OperatorLaws laws(Operator op) {
    return d -> d.add(op, d.operand());
  }

  @Test
  void aStepMustFitSomeGraph() {
    assertThatThrownBy(laws(new Clz())::fires).hasMessageContaining("built no graph");
  }

  @Test
  void evaluationMustGiveTheInferredTypeAndLeaveOperandsAlone() {
    assertThatThrownBy(laws(Faulty.WRONG_TYPE)::evaluatesAsInferred)
        .hasStackTraceContaining("cannot be evaluated");
    assertThatThrownBy(laws(Faulty.WRITES_TO_OPERAND)::evaluatesAsInferred)
        .hasMessageContaining("wrote to its operand 0");
  }

  @Test
  void aFalseOfferToReorderIsCaught() {
    assertThatThrownBy(laws(Faulty.NOT_ELEMENTWISE)::reordersFaithfully)
        .hasMessageContaining("in the order");
  }

  @Test
  void aPreparedFormThatDiffersIsCaught() {
    assertThatThrownBy(laws(Faulty.PREPARES_OTHERWISE)::preparesFaithfully)
        .hasMessageContaining("once prepared");
  }

  @Test
  void anOperatorMustBeListedAndRunSomewhere() {
    assertThatThrownBy(laws(new Unlowered())::survivesIrText)
        .hasMessageContaining("must survive IR text");
    assertThatThrownBy(laws(new Unlowered())::lowersFaithfully)
        .hasMessageContaining("neither the accelerator nor a kernel");
  }
}
