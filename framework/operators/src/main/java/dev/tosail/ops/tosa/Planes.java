package dev.tosail.ops.tosa;

import com.google.common.collect.Lists;
import dev.tosail.ir.Op;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Tensor;

/** Evaluates TOSA's layers on floats, by the operators that have their channels first. */
final class Planes {
  private static final Permutation TO_FIRST = Permutation.moving(4, 3, 1);

  private Planes() {}

  /** An operator's result in NHWC, for an NHWC input and its further operands. */
  static Tensor eval(Op layer, Tensor x, Tensor... others) {
    return layer.eval(Lists.asList(x.transpose(TO_FIRST), others)).transpose(TO_FIRST.inverse());
  }
}
