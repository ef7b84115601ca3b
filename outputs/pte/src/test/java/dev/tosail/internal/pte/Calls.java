package dev.tosail.internal.pte;

import dev.tosail.ir.KernelCall;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Unary;
import java.util.List;

/** Kernel calls for the tests. */
final class Calls {
  static final KernelCall ADD =
      new KernelCall(
          Binary.ADD,
          "aten::add.out",
          List.of(new KernelCall.Operand(0), new KernelCall.Operand(1), new KernelCall.Whole(1)),
          List.of());
  static final KernelCall TANH =
      new KernelCall(Unary.TANH, "aten::tanh.out", List.of(new KernelCall.Operand(0)), List.of());

  private Calls() {}
}
