package dev.tosail.ir;

import com.google.common.base.CaseFormat;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * What a node computes: a record whose components are the attributes, or an enum constant. Equal
 * operators on the same inputs are merged. Most operators have one result, and implement {@link
 * Op}.
 *
 * <p>An operator works on values, and never sees quantization: a quantized node means {@code
 * quantize(eval(dequantize(inputs)))}. Those that say {@link #onCodes} get the stored integers
 * instead.
 */
public interface Operator {
  /** The name in IR text. By default it is that of the class or constant, in snake case. */
  default String mnemonic() {
    return this instanceof Enum<?> constant
        ? constant.name().toLowerCase(Locale.ROOT)
        : CaseFormat.UPPER_CAMEL.to(CaseFormat.LOWER_UNDERSCORE, getClass().getSimpleName());
  }

  /**
   * The types of the results. This doubles as the verifier.
   *
   * @throws IllegalArgumentException if the operands do not fit
   */
  List<TensorType> inferAll(List<TensorType> in);

  /** Computes the results. */
  List<Tensor> evalAll(List<Tensor> in);

  /**
   * Whether operands arrive as codes, with their quantization in their types, and are not
   * dequantized.
   */
  default boolean onCodes() {
    return false;
  }

  /**
   * Does once what many runs can share, such as packing weights. Each operand that is constant is
   * given.
   */
  default Evaluator prepare(List<TensorType> in, List<Optional<Tensor>> constants) {
    return this::evalAll;
  }

  /**
   * How to compute this operator's single result directly in another axis order, if that is
   * possible.
   */
  default Optional<Reordered> reorder(List<TensorType> in, Permutation order) {
    return Optional.empty();
  }

  /** Computes results from operands. Several threads may call it at once. */
  @FunctionalInterface
  interface Evaluator {
    /** Computes the results. */
    List<Tensor> run(List<Tensor> in);
  }

  /**
   * An operator in another axis order.
   *
   * @param op the operator, with its axes renumbered
   * @param operandOrders for each operand its new order, or empty if it is untouched, like a
   *     table's contents
   */
  record Reordered(Operator op, List<Optional<Permutation>> operandOrders) {
    /** The usual case, in which all operands follow the result. */
    public static Optional<Reordered> all(Operator op, List<TensorType> in, Permutation order) {
      return Optional.of(new Reordered(op, Collections.nCopies(in.size(), Optional.of(order))));
    }
  }
}
