package dev.tosail.internal.fallback;

import com.google.auto.service.AutoService;
import dev.tosail.ir.Operator;
import dev.tosail.spi.OperatorLibrary;
import java.util.List;

/** Lets IR text name the operators that only say what a kernel computes. */
@AutoService(OperatorLibrary.class)
public final class KernelOperators implements OperatorLibrary {
  @Override
  public String id() {
    return "kernel-operators";
  }

  @Override
  public List<Class<? extends Operator>> operators() {
    return List.of(Affine.class, MatrixProduct.class, Saturate.class);
  }
}
