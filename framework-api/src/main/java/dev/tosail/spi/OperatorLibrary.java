package dev.tosail.spi;

import dev.tosail.ir.Operator;
import java.util.List;

/** Adds operators to the IR, and says what exported PyTorch operators mean. */
public interface OperatorLibrary extends Plugin {
  /** The records and enums that IR text may name. */
  default List<Class<? extends Operator>> operators() {
    return List.of();
  }

  /** The exported operators that this library imports. */
  default List<Binding> bindings() {
    return List.of();
  }
}
