package dev.tosail.internal.quantizer;

import com.google.auto.service.AutoService;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Quantization;
import dev.tosail.ops.AveragePool;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Exponentials;
import dev.tosail.ops.MatMul;
import dev.tosail.ops.Pointwise;
import dev.tosail.ops.PutSum;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Softmax;
import dev.tosail.ops.WeightedMean;
import dev.tosail.spi.Annotation;
import dev.tosail.spi.QuantizationContext;
import dev.tosail.spi.QuantizationSpec;
import dev.tosail.spi.Quantizer;
import java.util.List;
import java.util.Optional;

/** Operators that compute new values, and so have a range of their own. */
@AutoService(Quantizer.class)
public final class ArithmeticQuantizer implements Quantizer {
  private static final QuantizationSpec ZERO_TO_ONE =
      new QuantizationSpec.Fixed(DType.INT8, Quantization.of(1f / 255, Byte.MIN_VALUE));

  @Override
  public String id() {
    return "arithmetic-quantizer";
  }

  @Override
  public Optional<Annotation> annotate(Node node, QuantizationContext context) {
    Operator op = node.op();
    if (op instanceof Softmax || op instanceof Exponentials) {
      // Its largest operands decide the result, and its largest results are the ones that people
      // read.
      QuantizationSpec unclipped = context.activation().unclipped();
      return Optional.of(
          new Annotation(
              List.of(unclipped, ZERO_TO_ONE).subList(0, node.inputs().size()),
              op instanceof Softmax ? unclipped : ZERO_TO_ONE));
    }
    if (op == Binary.DIVIDE) {
      // Clipping a large divisor would change its quotient by any factor.
      return Optional.of(
          Annotation.of(node, context.activation().unclipped(), context.activation()));
    }
    boolean computes =
        op instanceof Pointwise
            || op instanceof MatMul
            || op instanceof WeightedMean
            || op instanceof AveragePool
            || op instanceof Reduce
            || op instanceof PutSum
            || op instanceof Binary;
    return computes
        ? Optional.of(Annotation.of(node, context.activation(), context.activation()))
        : Optional.empty();
  }
}
