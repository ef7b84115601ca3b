package dev.tosail.internal.pte;

import dev.tosail.ir.Delegate;
import dev.tosail.ir.KernelCall;
import java.util.List;

/** One instruction of the program. */
sealed interface Step {
  /** What it reads. */
  List<Slot> operands();

  record Kernel(KernelCall call, List<Slot> operands, List<Slot> outs) implements Step {}

  record Delegated(Delegate delegate, List<Slot> operands, List<Slot> outs) implements Step {}

  record Copy(Slot from, Slot to) implements Step {
    @Override
    public List<Slot> operands() {
      return List.of(from);
    }
  }
}
