package dev.tosail.ops.tosa;

import dev.tosail.internal.ops.Operands;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Elementwise;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** TOSA's arithmetic and comparisons on two floats of one kind and rank. NaN propagates. */
@SuppressWarnings("ImmutableEnumChecker") // The meanings are enum constants.
public enum FloatBinary implements CodeOp, Elementwise {
  ADD(Binary.ADD),
  SUB(Binary.SUBTRACT),
  MUL(Binary.MULTIPLY),
  MAXIMUM(Binary.MAXIMUM),
  MINIMUM(Binary.MINIMUM),
  EQUAL(Compare.EQUAL),
  GREATER(Compare.GREATER),
  GREATER_EQUAL(Compare.GREATER_EQUAL);

  private final Elementwise meaning;

  FloatBinary(Elementwise meaning) {
    this.meaning = meaning;
  }

  /** The one that computes an operator, if TOSA has it. */
  public static Optional<FloatBinary> of(Operator meaning) {
    return Stream.of(values()).filter(op -> op.meaning.equals(meaning)).findFirst();
  }

  @Override
  public String mnemonic() {
    return "tosa.float_" + name().toLowerCase(Locale.ROOT);
  }

  @Override
  public TensorType infer(List<TensorType> in) {
    Operands.requireFloats(in);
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
