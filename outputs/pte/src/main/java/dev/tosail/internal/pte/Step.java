package dev.tosail.internal.pte;

import dev.tosail.ir.Delegate;
import dev.tosail.ir.KernelCall;
import java.util.List;
import java.util.Optional;

/** One instruction of the program. */
sealed interface Step {
  /** What it reads. */
  List<Slot> operands();

  record Kernel(KernelCall call, List<Slot> operands, List<Slot> outs) implements Step {}

  record Delegated(Delegate delegate, List<Slot> operands, List<Slot> outs) implements Step {}

  /** Goes on at a step, counted from 0, unless a condition is given and holds. */
  record Jump(Optional<Slot> unless, int destination) implements Step {
    @Override
    public List<Slot> operands() {
      return unless.stream().toList();
    }
  }

  record Copy(Slot from, Slot to) implements Step {
    @Override
    public List<Slot> operands() {
      return List.of(from);
    }
  }
}
