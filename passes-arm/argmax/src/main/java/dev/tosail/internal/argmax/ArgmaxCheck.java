package dev.tosail.internal.argmax;

import com.google.auto.service.AutoService;
import dev.tosail.ir.Conversion;
import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.tosa.ArgMax;
import dev.tosail.spi.Diagnostic;
import dev.tosail.spi.OperatorSupportCheck;
import dev.tosail.spi.PluginContext;
import dev.tosail.spi.Target;
import java.util.List;
import java.util.Optional;

/** Knows what each target can search. */
@AutoService(OperatorSupportCheck.class)
public final class ArgmaxCheck implements OperatorSupportCheck {
  /** The U55 packs the index into the 7 bits below the value. */
  private static final int U55_LONGEST_ROW = 127;

  /** Longer rows have been rewritten as comparisons, which count places in int16. */
  private static final int U55_LONGEST_COMPARED = 32768;

  private static final int U55_MOST_ROWS = 65536;

  @Override
  public String id() {
    return "argmax-check";
  }

  @Override
  public List<String> limits(Target target) {
    return target.has("u55")
        ? List.of(
            "An argmax searches at most "
                + U55_LONGEST_COMPARED
                + " values, in at most "
                + U55_MOST_ROWS
                + " rows")
        : List.of();
  }

  @Override
  public Optional<Diagnostic> veto(Node node, PluginContext context) {
    if (!(node.op() instanceof ArgMax search)) {
      return Optional.empty();
    }
    Target target = context.target();
    TensorType searched = presentedType(node.input(0));
    if (!canSearch(target, searched.dtype())) {
      return refuse(
          node,
          target + " cannot search " + searched.dtype() + " values",
          "Quantize the layer before it");
    }
    return target.has("u55") ? vetoOnU55(node, searched.shape(), search.axis()) : Optional.empty();
  }

  /** A dequantize that is still there will be folded away, and the search will see its codes. */
  private static TensorType presentedType(Node operand) {
    return operand.op() == Conversion.DEQUANTIZE ? operand.input(0).type() : operand.type();
  }

  private static boolean canSearch(Target target, DType dtype) {
    return switch (dtype) {
      case INT8 -> target.has("int");
      case INT16 -> target.has("int16");
      case FLOAT16, FLOAT32 -> target.has("fp");
      default -> false;
    };
  }

  private static Optional<Diagnostic> vetoOnU55(Node node, Shape shape, int axis) {
    String remedy = "Compile for an Ethos-U85 to run it on the NPU";
    if (axis != shape.rank() - 1) {
      return refuse(node, "the Ethos-U55 searches only the last axis", remedy);
    }
    if (shape.dim(axis) > U55_LONGEST_ROW) {
      return refuse(
          node,
          "the Ethos-U55 searches at most "
              + U55_LONGEST_ROW
              + " values itself, and "
              + U55_LONGEST_COMPARED
              + " by comparisons, and this argmax has "
              + shape.dim(axis),
          remedy);
    }
    if (shape.size(0, Math.max(shape.rank() - 3, 0)) > 1) {
      return refuse(
          node, "the Ethos-U55 searches only a batch of 1", "Export the model with a batch of 1");
    }
    if (node.shape().size() > U55_MOST_ROWS) {
      return refuse(
          node,
          "the Ethos-U55 searches at most "
              + U55_MOST_ROWS
              + " rows, and this argmax has "
              + node.shape().size(),
          remedy);
    }
    return Optional.empty();
  }

  private static Optional<Diagnostic> refuse(Node node, String reason, String remedy) {
    return Optional.of(Diagnostic.refusal(node, reason, remedy));
  }
}
