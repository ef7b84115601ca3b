package dev.tosail.internal.ethosu;

import static dev.tosail.internal.ethosu.VelaView.isJoin;
import static dev.tosail.internal.ethosu.VelaView.isNarrow;
import static dev.tosail.internal.ethosu.VelaView.producer;
import static java.util.stream.Collectors.toSet;

import com.google.common.primitives.Longs;
import dev.tosail.ir.DType;
import dev.tosail.ir.Graph;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Shape;
import dev.tosail.ir.View;
import dev.tosail.ops.Movement;
import dev.tosail.ops.Reverse;
import dev.tosail.ops.Select;
import dev.tosail.ops.Slice;
import dev.tosail.ops.Transpose;
import dev.tosail.ops.Window;
import dev.tosail.ops.tosa.ArgMax;
import dev.tosail.ops.tosa.ClampCodes;
import dev.tosail.ops.tosa.Clz;
import dev.tosail.ops.tosa.DepthwiseConv2d;
import dev.tosail.ops.tosa.IntegerBinary;
import dev.tosail.ops.tosa.IntegerCast;
import dev.tosail.ops.tosa.IntegerMatMul;
import dev.tosail.ops.tosa.IntegerReduce;
import dev.tosail.ops.tosa.MaxPool2d;
import dev.tosail.ops.tosa.Rescale;
import dev.tosail.ops.tosa.ResizeCodes;
import dev.tosail.ops.tosa.Table;
import dev.tosail.ops.tosa.WindowOp;
import dev.tosail.spi.PassContext;
import dev.tosail.spi.Target;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Finds the neighbours that Vela would fuse into a wrong stream, and puts a {@link Fence} between
 * them. Each method tells whether a node needs one after it. docs/vela-faults.md has an example of
 * each fault.
 */
final class FusionFaults {
  private final VelaView view;
  private final boolean isU55;

  /** The U55-32 and U55-64 keep their tables in the memory that other operations work in. */
  private final boolean sharesTableMemory;

  private final boolean reusesTables;

  private final List<Predicate<Node>> faults =
      List.of(
          this::isSliceThatItsReaderIgnores,
          this::ignoresItsPlaceInAJoin,
          this::isBesideALoneWideRescale,
          this::isJoinThatSplitsARescale,
          this::losesItsFactor,
          this::losesItsSaturation,
          this::isSumsThatGoUnsaturated,
          this::makesItsRescaleWrap,
          this::losesItsChannelScales,
          this::isTransposedAfterAResize,
          this::isReorderedBetweenActivations,
          this::isTransposedIntoATable,
          this::overwritesATable,
          this::isAllocatedTooSmall,
          this::isWidenedForCounting);

  private FusionFaults(Graph graph, Target target) {
    Npu npu = Npu.of(target).orElseThrow();
    view = new VelaView(graph, npu);
    isU55 = npu.isLikeU55();
    sharesTableMemory = target.name().matches(".*-(32|64)");
    reusesTables = sharesTableMemory && hasTwinTables(graph);
  }

  /** A fence can undo a fusion that was sound, and so bring another fault to light. */
  static Graph fence(Graph graph, PassContext context) {
    FusionFaults finder = new FusionFaults(graph, context.target());
    Set<Node> atRisk =
        graph.nodes().stream()
            .filter(node -> Fence.canFollow(node) && !VelaView.isView(node))
            .filter(node -> finder.faults.stream().anyMatch(fault -> fault.test(node)))
            .collect(toSet());
    return atRisk.isEmpty()
        ? graph
        : fence(
            context.rebuild(
                graph,
                (node, rebuilt, b) -> atRisk.contains(node) ? Fence.after(b, rebuilt) : rebuilt),
            context);
  }

  /** Vela lets a slice's reader address the part, and forgets that if it reshapes or splits it. */
  private boolean isSliceThatItsReaderIgnores(Node node) {
    return node.op() instanceof Slice
        && view.readers(node).stream().anyMatch(reader -> ignoresSlice(reader, node));
  }

  private boolean ignoresSlice(Node reader, Node slice) {
    Operator op = reader.op();
    int rank = slice.shape().rank();
    boolean changesRank =
        rank > 4
            ? slice.shape().dim(0) == 1
            : reader.inputs().stream().anyMatch(x -> x.shape().rank() > 4);
    if (changesRank && !(Fence.is(reader) && reader.input(0).equals(slice))) {
      return true;
    }
    if (op instanceof WindowOp windowed) {
      Window window = windowed.window();
      boolean isSplit =
          reader.shape().dim(0) > 1
              || Collections.max(window.stride()) > 3
              || Collections.max(window.dilation()) > 2
              || SplitBatches.isDividedApart(reader);
      return isSplit && window.isPadded();
    }
    if (op instanceof Rescale) {
      return view.readers(reader).stream().anyMatch(VelaView::isSum);
    }
    return op instanceof IntegerReduce
        || op instanceof ArgMax
        || op instanceof ResizeCodes
        || (isU55 && op instanceof IntegerMatMul && producer(reader.input(0)).equals(slice));
  }

  /** Likewise, Vela lets an operator write its part of a join, and forgets that. */
  private boolean ignoresItsPlaceInAJoin(Node node) {
    Node source = beforeRescale(node);
    Operator op = source.op();
    boolean isRebuilt =
        (op instanceof IntegerReduce && !VelaView.isSum(source))
            || op instanceof Clz
            || op instanceof ArgMax
            || (op instanceof DepthwiseConv2d && source.input(1).shape().dim(3) > 1)
            || (op instanceof ResizeCodes && isU55)
            || SplitBatches.isDividedApart(source);
    return isRebuilt && view.onlyReader(node).filter(VelaView::isJoin).isPresent();
  }

  /** The U55's product for such a rescale has neither the slice of its input nor of its output. */
  private boolean isBesideALoneWideRescale(Node node) {
    List<Node> readers = view.readers(node);
    if (isInLoneWideRescale(
        node)) { // A slice's readers end up reading the rescale, which Vela then copies for each.
      return readers.stream()
          .anyMatch(
              next ->
                  isJoin(next)
                      || (next.op() instanceof Slice
                          && (readers.size() > 1 || view.readers(next).size() > 1)));
    }
    return (isJoin(node) || node.op() instanceof Slice)
        && readers.stream().anyMatch(this::isInLoneWideRescale);
  }

  /** Two rescales in a row may become one. */
  private boolean isInLoneWideRescale(Node node) {
    return node.op() instanceof Rescale
        && (view.isLoneWideRescale(node)
            || (isNarrow(node.input(0))
                && (view.isLoneWideRescale(producer(node.input(0)))
                    || view.onlyReader(node).filter(view::isLoneWideRescale).isPresent())));
  }

  /**
   * Vela gives each part of a join its own copy of the rescale after it. The copies have the
   * factors of the first channels, and no place in a further join.
   */
  private boolean isJoinThatSplitsARescale(Node node) {
    return isJoin(node)
        && view.readers(node).stream()
            .anyMatch(
                next ->
                    next.op() instanceof Rescale rescale
                        && (rescale.isPerChannel()
                            || view.readers(next).stream().anyMatch(VelaView::isJoin)));
  }

  /** Vela fuses different whole factors into the U55's sum, in a mode that has only one. */
  private boolean losesItsFactor(Node node) {
    return isU55
        && view.onlyReader(node)
            .filter(sum -> VelaView.isAddition(sum) && producer(sum.input(0)).equals(node))
            .filter(sum -> view.takesOperandRescales(sum) && !VelaView.hasFixedShift(sum))
            .filter(sum -> Set.copyOf(VelaView.operandFactors(sum)).size() > 1)
            .isPresent();
  }

  /**
   * Vela fuses a rescale into the operator that makes its narrow input. That skips the input's
   * saturation and zero point, and clamps the result to the input's range. Only an operator that
   * picks among its inputs survives that, unless the result outgrows their range.
   */
  private boolean losesItsSaturation(Node node) {
    Operator op = node.op();
    if (!isNarrow(node)
        || node.inputs().isEmpty()
        || (op instanceof Movement && !(op instanceof Select))
        || op instanceof View
        || isActivation(node)) {
      return false;
    }
    Optional<Node> next = view.onlyReader(node).flatMap(this::pastJoin);
    if (next.isEmpty()
        || !(next.get().op() instanceof Rescale rescale)
        || rescale.inputZeroPoint() != 0
        || (view.onlyReader(node).equals(next) && view.fusesIntoReader(next.get()))) {
      return false;
    }
    if (op instanceof Rescale first && !isOne(first) && !isOne(rescale)) {
      // An operation has only one factor.
      return false;
    }
    if (op instanceof Rescale first && isOne(rescale)) {
      return first.outputZeroPoint() != 0
          || (rescale.outputZeroPoint() != 0 && first.to() == rescale.to());
    }
    boolean picks =
        op instanceof MaxPool2d
            || op instanceof Select
            || op instanceof IntegerReduce
            || (op instanceof ResizeCodes && !isU55);
    return !picks
        || (rescale.to().bits() > node.type().dtype().bits()
            && IntStream.range(0, rescale.shifts().size()).anyMatch(c -> rescale.factor(c) > 1));
  }

  private static boolean isOne(Rescale rescale) {
    return IntStream.range(0, rescale.shifts().size()).allMatch(c -> rescale.factor(c) == 1);
  }

  private Optional<Node> pastJoin(Node node) {
    return isJoin(node) ? view.onlyReader(node) : Optional.of(node);
  }

  /** Vela thinks that a rescale of int48 by 1 cannot saturate, and has its reader read the sums. */
  private boolean isSumsThatGoUnsaturated(Node node) {
    return node.op() instanceof Rescale rescale
        && node.input(0).type().dtype() == DType.INT48
        && isOne(rescale)
        && view.onlyReader(node).filter(next -> !Fence.is(next)).isPresent();
  }

  /** A rescale that is fused into a cast or a left shift wraps around where it should saturate. */
  private boolean makesItsRescaleWrap(Node node) {
    return !isU55
        && (node.op() instanceof IntegerCast || node.op() == IntegerBinary.LOGICAL_LEFT_SHIFT)
        && view.onlyReader(node)
            .flatMap(this::pastJoin)
            .filter(next -> next.op() instanceof Rescale && isNarrow(next))
            .isPresent();
  }

  /** The U85's matrix product takes the first channel's factor for all. */
  private boolean losesItsChannelScales(Node node) {
    return !isU55
        && node.op() instanceof IntegerMatMul
        && view.onlyReader(node)
            .filter(next -> next.op() instanceof Rescale rescale && rescale.isPerChannel())
            .isPresent();
  }

  /** The U85's resize cannot transpose, which Vela overlooks behind an activation. */
  private boolean isTransposedAfterAResize(Node node) {
    if (isU55 || !isActivation(node)) {
      return false;
    }
    return beforeRescale(producer(node.input(0))).op() instanceof ResizeCodes
        && view.onlyReader(node).filter(next -> next.op() instanceof Transpose).isPresent();
  }

  /** Vela fuses all three into one operation of the U85, which has only the first activation. */
  private boolean isReorderedBetweenActivations(Node node) {
    if (isU55 || !(node.op() instanceof Transpose || node.op() instanceof Reverse)) {
      return false;
    }
    Node before = producer(node.input(0));
    return (isActivation(before) || beforeRescale(before).op() instanceof Table)
        && view.onlyReader(node).filter(next -> isActivation(next) && !Fence.is(next)).isPresent();
  }

  /** Vela leaves no room for a table that it fuses into a transpose. */
  private boolean isTransposedIntoATable(Node node) {
    return sharesTableMemory
        && node.op() instanceof Transpose
        && view.onlyReader(node).filter(next -> next.op() instanceof Table).isPresent();
  }

  /**
   * Vela does not load a table again that a transpose or a matrix product has overwritten, unless
   * another operation has run since. The first fence after a transpose is fused into it.
   */
  private boolean overwritesATable(Node node) {
    if (!reusesTables) {
      return false;
    }
    Operator op = node.op();
    Operator before = node.inputs().isEmpty() ? op : producer(node.input(0)).op();
    Optional<Node> next = view.onlyReader(node);
    boolean endsOverwriting =
        op instanceof IntegerMatMul
            ? next.filter(reader -> reader.op() instanceof Rescale).isEmpty()
            : op instanceof Transpose
                || (op instanceof Rescale && before instanceof IntegerMatMul)
                || (op instanceof ClampCodes && before instanceof Transpose);
    return endsOverwriting && next.filter(Fence::is).isEmpty();
  }

  private static boolean hasTwinTables(Graph graph) {
    List<List<Long>> tables =
        graph.nodes().stream()
            .filter(node -> node.op() instanceof Table)
            .flatMap(node -> node.input(1).constant().stream())
            .map(entries -> Longs.asList(entries.longs()))
            .toList();
    return Set.copyOf(tables).size() < tables.size();
  }

  /**
   * Vela reshapes some operators to one channel. Between two of those it picks a layout with 16
   * channels, and allocates it for the tensor's own shape.
   */
  private boolean isAllocatedTooSmall(Node node) {
    Node source = beforeRescale(isActivation(node) ? producer(node.input(0)) : node);
    boolean writesOneChannel =
        VelaView.isSum(source)
            ? !isAlongLastAxis(source)
            : source.op() instanceof Reverse && isAlongLastAxis(source);
    return writesOneChannel
        && view.readers(node).stream()
            .anyMatch(next -> !VelaView.isSum(next) && isAlongLastAxis(next));
  }

  /** Whether a node reduces or reverses an axis after which all have the size 1. */
  private static boolean isAlongLastAxis(Node node) {
    int axis;
    if (node.op() instanceof IntegerReduce op) {
      axis = op.axis();
    } else if (node.op() instanceof ArgMax op) {
      axis = op.axis();
    } else if (node.op() instanceof Reverse op) {
      axis = op.axis();
    } else {
      return false;
    }
    Shape shape = node.input(0).shape();
    return shape.size(axis + 1, shape.rank()) == 1;
  }

  /** The U85 would count leading zeros in a narrow operand, which no source defines. */
  private boolean isWidenedForCounting(Node node) {
    return !isU55
        && (node.op() instanceof Rescale && isNarrow(node.input(0)))
        && view.onlyReader(node).filter(next -> next.op() instanceof Clz).isPresent();
  }

  private static Node beforeRescale(Node node) {
    return node.op() instanceof Rescale ? producer(node.input(0)) : node;
  }

  private static boolean isActivation(Node node) {
    return node.op() instanceof ClampCodes || node.op() instanceof Table;
  }
}
