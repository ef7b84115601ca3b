package dev.tosail.ops.tosa;

import dev.tosail.ir.Operator;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Elementwise;
import dev.tosail.ops.Unary;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The functions of one float that TOSA has. */
@SuppressWarnings("ImmutableEnumChecker") // The meanings are enum constants.
public enum FloatUnary implements CodeOp, Elementwise {
  ABS(Unary.ABS),
  CEIL(Unary.CEIL),
  COS(Unary.COS),
  ERF(Unary.ERF),
  EXP(Unary.EXP),
  FLOOR(Unary.FLOOR),
  LOG(Unary.LOG),
  NEGATE(Unary.NEGATE),
  RECIPROCAL(Unary.RECIPROCAL),
  RSQRT(Unary.RSQRT),
  SIGMOID(Unary.SIGMOID),
  SIN(Unary.SIN),
  TANH(Unary.TANH);

  private final Unary meaning;

  FloatUnary(Unary meaning) {
    this.meaning = meaning;
  }

  /** The one that computes an operator, if TOSA has it. */
  public static Optional<FloatUnary> of(Operator meaning) {
    return Stream.of(values()).filter(op -> op.meaning.equals(meaning)).findFirst();
  }

  @Override
  public String mnemonic() {
    return "tosa.float_" + name().toLowerCase(Locale.ROOT);
  }

  @Override
  public TensorType infer(List<TensorType> in) {
    return meaning.infer(in);
  }

  @Override
  public Tensor eval(List<Tensor> in) {
    return meaning.eval(in);
  }

  @Override
  public String tosaName() {
    return name();
  }
}
