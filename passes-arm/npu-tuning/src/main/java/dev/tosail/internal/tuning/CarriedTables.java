package dev.tosail.internal.tuning;

import dev.tosail.ir.Builder;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Input;
import dev.tosail.ir.Node;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ir.TensorType;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.Rescale;
import dev.tosail.ops.tosa.Table;
import dev.tosail.spi.PassContext;
import java.util.List;

/**
 * The NPU applies a table only as it writes a result. Where the operand must also be kept as it is,
 * Vela copies it through the pooling unit. The elementwise unit is faster:
 *
 * <pre>
 * table(x)   becomes   table(maximum(x, lowest code))
 * </pre>
 */
final class CarriedTables implements PassContext.Mapper {
  private final Graph graph;

  CarriedTables(Graph graph) {
    this.graph = graph;
  }

  @Override
  public Node map(Node original, Node rebuilt, Builder b) {
    if (!(original.op() instanceof Table)) {
      return rebuilt;
    }
    Node operand = original.input(0);
    List<Node> readers = graph.readers(operand);
    boolean kept =
        operand.op() instanceof Input || readers.size() > 1 || graph.results().contains(operand);
    // Several tables would share one maximum, which could then take in none of them.
    if (!kept || readers.stream().filter(reader -> reader.op() instanceof Table).count() > 1) {
      return rebuilt;
    }
    Node x = rebuilt.input(0);
    DType dtype = x.type().dtype();
    Node lowest =
        b.constant(
            Tensor.filled(
                TensorType.of(dtype, Shape.ones(x.shape().rank())), (double) dtype.min()));
    Node same = b.add(IntegerBinary.MAXIMUM, as(DType.INT32, x, b), as(DType.INT32, lowest, b));
    return rebuilt.withInputs(List.of(as(dtype, same, b), rebuilt.input(1)));
  }

  private static Node as(DType dtype, Node x, Builder b) {
    return b.add(Rescale.by(List.of(1.0), x.type().dtype(), 0, dtype, 0), x);
  }
}
