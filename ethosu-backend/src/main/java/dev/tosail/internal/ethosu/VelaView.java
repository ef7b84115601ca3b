package dev.tosail.internal.ethosu;

import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ops.Concat;
import dev.tosail.ops.Pad;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.Reshape;
import dev.tosail.ops.Tile;
import dev.tosail.ops.Transpose;
import dev.tosail.ops.tosa.Identity;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.IntegerMatMul;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.ops.tosa.Mul;
import dev.tosail.ops.tosa.Rescale;
import dev.tosail.ops.tosa.Table;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A graph as Vela sees it: without reshapes, and with some rescales fused into their neighbours.
 */
record VelaView(Graph graph, Npu npu) {
  /** The node whose memory Vela gives a node. */
  static Node producer(Node node) {
    Node source = node;
    while (isView(source)) {
      source = source.input(0);
    }
    return source;
  }

  static boolean isView(Node node) {
    return node.op() instanceof Reshape
        || node.op() instanceof Identity
        || (node.op() instanceof Transpose op
            && op.order().keepsMemoryOrder(node.input(0).shape()));
  }

  /** The nodes that read a node's memory. */
  List<Node> readers(Node node) {
    return graph.readers(node).stream()
        .flatMap(reader -> isView(reader) ? readers(reader).stream() : Stream.of(reader))
        .toList();
  }

  /** The reader of a node that has only one, and is no output. */
  Optional<Node> onlyReader(Node node) {
    List<Node> readers = graph.readers(node);
    if (readers.size() != 1 || graph.isResult(node)) {
      return Optional.empty();
    }
    return isView(readers.get(0)) ? onlyReader(readers.get(0)) : Optional.of(readers.get(0));
  }

  static boolean isNarrow(Node node) {
    return node.type().dtype().bits() <= Short.SIZE;
  }

  /**
   * Whether a node is a rescale from or to int32 that the U55 must run by itself, as a product. In
   * doubt it is.
   */
  boolean isLoneWideRescale(Node node) {
    return npu.isLikeU55()
        && node.op() instanceof Rescale rescale
        && !(isNarrow(node) && isNarrow(node.input(0)))
        && !fusesIntoProducer(node, rescale)
        && !fusesIntoReader(node);
  }

  /** Whether a rescale is fused into its reader on all NPUs, which Vela tries first. */
  boolean fusesIntoReader(Node rescale) {
    return onlyReader(rescale).filter(this::takesOperandRescales).isPresent();
  }

  private boolean fusesIntoProducer(Node node, Rescale rescale) {
    Node producer = producer(node.input(0));
    if (isNarrow(producer) || onlyReader(producer).isEmpty()) {
      return false;
    }
    if (Convolutions.zeroPoint(producer).isPresent()) {
      return true;
    }
    double factor = rescale.factor(0);
    boolean onlyShifts = factor <= 1 && factor == Math.scalb(1.0, Math.getExponent(factor));
    boolean takesAnyFactor = isNarrow(node) && takesOperandRescales(producer);
    if (rescale.isPerChannel()) {
      return false;
    } else if (producer.op() instanceof Table) {
      return node.type().dtype() == DType.INT16 && factor == 1.0 / 128;
    } else if (isSum(producer) || producer.op() instanceof IntegerMatMul) {
      return true;
    } else if (isAddition(producer) || producer.op().equals(new Mul(0))) {
      return onlyShifts || takesAnyFactor;
    }
    return factor == 1 && (producer.op() instanceof Mul || isExtreme(producer));
  }

  /** Whether a node on the U55 reads its narrow operands itself, through their rescales. */
  boolean takesOperandRescales(Node node) {
    List<Node> operands = node.inputs().stream().map(VelaView::producer).toList();
    if (!operands.stream().allMatch(this::isFusableWidening)
        || operands.stream().map(x -> x.input(0).type().dtype()).distinct().count() != 1) {
      return false;
    }
    List<Double> factors = operandFactors(node);
    if (factors.stream().allMatch(factor -> factor == 1)) {
      return isSum(node) || isAddition(node) || node.op() instanceof Mul || isExtreme(node);
    }
    return isAddition(node)
        && (factors.stream().allMatch(factor -> factor == (short) factor.doubleValue())
            || hasFixedShift(node))
        && onlyReader(node)
            .filter(next -> next.op() instanceof Rescale op && !op.isPerChannel() && isNarrow(next))
            .isPresent();
  }

  /**
   * Whether one operand of a sum has the factor that the U55 applies by a shift, and the other
   * less.
   */
  static boolean hasFixedShift(Node addition) {
    List<Double> factors = operandFactors(addition).stream().sorted().toList();
    DType kind = producer(addition.input(0)).input(0).type().dtype();
    return factors.get(0) < factors.get(1) && factors.get(1) == 1 << (kind == DType.INT8 ? 19 : 14);
  }

  static List<Double> operandFactors(Node node) {
    return node.inputs().stream().map(x -> ((Rescale) producer(x).op()).factor(0)).toList();
  }

  private boolean isFusableWidening(Node node) {
    return node.op() instanceof Rescale rescale
        && !rescale.isPerChannel()
        && isNarrow(node.input(0))
        && !isNarrow(node)
        && onlyReader(node).isPresent();
  }

  /** Whether Vela builds a node by copying each part to its place. */
  static boolean isJoin(Node node) {
    return node.op() instanceof Concat || node.op() instanceof Pad || node.op() instanceof Tile;
  }

  static boolean isSum(Node node) {
    return node.op() instanceof IntegerReduce reduce && reduce.kind() == Reduce.Kind.SUM;
  }

  static boolean isAddition(Node node) {
    return node.op() == IntegerBinary.ADD || node.op() == IntegerBinary.SUB;
  }

  static boolean isExtreme(Node node) {
    return node.op() == IntegerBinary.MAXIMUM || node.op() == IntegerBinary.MINIMUM;
  }
}
