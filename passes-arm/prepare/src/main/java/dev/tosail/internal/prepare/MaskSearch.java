package dev.tosail.internal.prepare;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableSet;
import dev.tosail.ir.Builder;
import dev.tosail.ir.Constant;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ir.Shape;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Clamp;
import dev.tosail.ops.Compare;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.InputExtremes;
import dev.tosail.ops.Movement;
import dev.tosail.ops.Select;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** One walk back from a softmax, to take its scores apart. A budget keeps it shallow. */
final class MaskSearch {
  /** A value that is this low means that a softmax is to ignore the element. */
  static final double HIGHEST_FILL = InputExtremes.HIGHEST_FILL;

  /** How many nodes in front of a softmax are searched for a mask. */
  static final int MOST_STEPS = 64;

  /** Added to a value that is this low, a score is lost in float32's rounding. */
  private static final double ABSORBING = -1e8;

  /** This far below the others, an element's share is beneath float32's precision. */
  private static final double MARGIN = 20;

  /** What a row gives when all of it is masked. */
  enum EmptyRow {
    /** The fill is infinite. */
    NOTHING,
    /** All scores are the same fill. */
    EVEN_SHARES,
    /** The same fill was added to all. */
    UNMASKED;

    static EmptyRow of(double fill) {
      return Double.isInfinite(fill) ? NOTHING : fill <= ABSORBING ? EVEN_SHARES : UNMASKED;
    }
  }

  /**
   * A value, taken apart. All parts broadcast to its shape.
   *
   * @param kept 0 where it is masked, and else 1
   * @param rest the value where it is not masked, or empty if there is no such place
   * @param fill the highest value that masks
   * @param spare 0 where it is masked by less than that, and so stays masked in an empty row
   */
  record Parts(Node kept, Optional<Node> rest, EmptyRow emptyRow, double fill, Node spare) {
    Node spareBeside(double highestFill) {
      return fill < highestFill ? kept : spare;
    }
  }

  private final Map<Node, InputExtremes> inputs;
  private final Builder b;
  private int steps;

  MaskSearch(Map<Node, InputExtremes> inputs, Builder b) {
    this.inputs = inputs;
    this.b = b;
  }

  /** Empty if nothing in the value masks. */
  Optional<Parts> split(Node node) {
    Operator op = node.op();
    if (++steps > MOST_STEPS || !node.type().dtype().isFloat()) {
      return Optional.empty();
    }
    if (op instanceof Constant constant) {
      return ofConstant(constant.value());
    }
    if (inputs.containsKey(node)) {
      return Optional.of(ofInput(node, inputs.get(node)));
    }
    if (op instanceof Select || op == Binary.ADD) {
      return ofPair(node);
    }
    if (op == Binary.MULTIPLY) {
      return ofProduct(node);
    }
    if (!(op instanceof Movement)) {
      return Optional.empty();
    }
    return node.inputs().size() == 1
        ? split(node.input(0)).map(parts -> moved(parts, node))
        : joined(node);
  }

  /** A movement of several operands, such as a concat or a pad, moves each part of them alike. */
  private Optional<Parts> joined(Node movement) {
    Map<Node, Parts> masked = new HashMap<>();
    for (Node operand : ImmutableSet.copyOf(movement.inputs())) {
      split(operand).ifPresent(parts -> masked.put(operand, parts));
    }
    return masked.values().stream()
        .max(Comparator.comparingDouble(Parts::fill))
        .map(
            highest -> {
              Function<Function<Parts, Node>, Node> move =
                  part ->
                      b.add(
                          movement.op(),
                          movement.inputs().stream()
                              .map(
                                  x ->
                                      x.type().dtype().isFloat()
                                          ? Formulas.broadcast(
                                              b,
                                              part.apply(masked.getOrDefault(x, unmasked(x))),
                                              x.shape())
                                          : x)
                              .toList());
              return new Parts(
                  move.apply(Parts::kept),
                  Optional.of(
                      move.apply(
                          parts -> parts.rest.orElseGet(() -> Formulas.scalar(b, parts.kept, 0)))),
                  highest.emptyRow,
                  highest.fill,
                  move.apply(parts -> parts.spareBeside(highest.fill)));
            });
  }

  private Optional<Parts> ofConstant(Tensor value) {
    float[] rest = value.floats();
    float[] kept = new float[rest.length];
    double fill = Double.NaN;
    boolean anyKept = false;
    for (int i = 0; i < rest.length; i++) {
      if (rest[i] <= HIGHEST_FILL) {
        fill = Double.isNaN(fill) ? rest[i] : Math.max(fill, rest[i]);
        rest[i] = 0;
      } else {
        kept[i] = 1;
        anyKept = true;
      }
    }
    if (Double.isNaN(fill)) {
      return Optional.empty();
    }
    float[] spare = value.floats();
    for (int i = 0; i < spare.length; i++) {
      spare[i] = spare[i] < fill ? 0 : 1;
    }
    return Optional.of(
        new Parts(
            b.constant(Tensor.ofFloats(value.type(), kept)),
            anyKept
                ? Optional.of(b.constant(Tensor.ofFloats(value.type(), rest)))
                : Optional.empty(),
            EmptyRow.of(fill),
            fill,
            b.constant(Tensor.ofFloats(value.type(), spare))));
  }

  /** The clamp keeps the fill out of the input's range. */
  private Parts ofInput(Node input, InputExtremes seen) {
    double floor = -2 * Math.max(seen.reach(), 0.5);
    Node clamped = b.add(new Clamp(floor, Double.POSITIVE_INFINITY), input);
    Node kept = asNumbers(Formulas.binary(b, Compare.GREATER, clamped, 0.9 * floor), 1, 0);
    Node rest =
        seen.reach() == 0 ? Formulas.scalar(b, input, 0) : b.add(Binary.MULTIPLY, clamped, kept);
    return filled(kept, rest, seen.fill().orElseThrow());
  }

  private Optional<Parts> ofPair(Node node) {
    int first = node.inputs().size() - 2;
    Optional<Parts> left = split(node.input(first));
    Optional<Parts> right = split(node.input(first + 1));
    if (left.isEmpty() && right.isEmpty()) {
      return Optional.empty();
    }
    Parts x = left.orElseGet(() -> unmasked(node.input(first)));
    Parts y = right.orElseGet(() -> unmasked(node.input(first + 1)));
    EmptyRow emptyRow = Comparators.max(x.emptyRow, y.emptyRow);
    double fill = Math.max(x.fill, y.fill);
    Node leftSpare = x.spareBeside(fill);
    Node rightSpare = y.spareBeside(fill);
    if (node.op() == Binary.ADD) {
      Node spare = both(leftSpare, rightSpare, b);
      // What is masked twice lies lower than what is masked once.
      Node once =
          left.isPresent() && right.isPresent() && x.fill == y.fill
              ? b.add(Binary.MAXIMUM, x.kept, y.kept)
              : Formulas.scalar(b, node, 1);
      return Optional.of(
          new Parts(
              both(x.kept, y.kept, b),
              x.rest.flatMap(u -> y.rest.map(v -> sum(u, v))),
              emptyRow,
              fill,
              both(spare, once, b)));
    }
    Node condition = node.input(0);
    Optional<Node> rest =
        x.rest.isPresent() && y.rest.isPresent()
            ? Optional.of(b.add(node.op(), condition, x.rest.get(), y.rest.get()))
            : x.rest.or(y::rest);
    // A fill that replaces the scores leaves nothing of them.
    boolean replaces =
        emptyRow == EmptyRow.UNMASKED && rest.filter(r -> r.constant().isEmpty()).isPresent();
    return Optional.of(
        new Parts(
            b.add(node.op(), condition, x.kept, y.kept),
            rest,
            replaces ? EmptyRow.EVEN_SHARES : emptyRow,
            fill,
            Formulas.isFilledWith(leftSpare, 1) && Formulas.isFilledWith(rightSpare, 1)
                ? Formulas.scalar(b, node, 1)
                : b.add(node.op(), condition, leftSpare, rightSpare)));
  }

  private Node sum(Node x, Node y) {
    return Formulas.isFilledWith(y, 0)
        ? x
        : Formulas.isFilledWith(x, 0) ? y : b.add(Binary.ADD, x, y);
  }

  /** Either {@code (1 - mask) * fill}, or masked scores under a temperature. */
  private Optional<Parts> ofProduct(Node node) {
    double factor = Constants.scalar(node.input(1)).orElse(0);
    if (factor <= HIGHEST_FILL && Double.isFinite(factor)) {
      Node masks =
          Formulas.binary(b, Compare.GREATER, node.input(0), Math.max(MARGIN / -factor, 1e-3));
      return Optional.of(filled(asNumbers(masks, 0, 1), Formulas.scalar(b, node, 0), factor));
    }
    return factor * HIGHEST_FILL > -10 * MARGIN
        ? Optional.empty()
        : split(node.input(0))
            .map(
                parts ->
                    new Parts(
                        parts.kept,
                        parts.rest.map(rest -> b.add(node.op(), rest, node.input(1))),
                        parts.emptyRow,
                        parts.fill * factor,
                        parts.spare));
  }

  private Parts moved(Parts parts, Node movement) {
    UnaryOperator<Node> move =
        part ->
            part.shape().size() == 1 && part.constant().isPresent()
                ? b.constant(part.constant().get().reshape(Shape.ones(movement.shape().rank())))
                : Formulas.isBroadcast(movement)
                    ? part
                    : b.add(movement.op(), Formulas.broadcast(b, part, movement.input(0).shape()));
    return new Parts(
        move.apply(parts.kept),
        parts.rest.map(move),
        parts.emptyRow,
        parts.fill,
        move.apply(parts.spare));
  }

  private Parts unmasked(Node node) {
    return filled(Formulas.scalar(b, node, 1), node, Double.NEGATIVE_INFINITY);
  }

  private Parts filled(Node kept, Node rest, double fill) {
    return new Parts(kept, Optional.of(rest), EmptyRow.of(fill), fill, Formulas.scalar(b, rest, 1));
  }

  private Node asNumbers(Node condition, double ifTrue, double ifFalse) {
    Node like = condition.input(0);
    return b.add(
        new Select(),
        condition,
        Formulas.scalar(b, like, ifTrue),
        Formulas.scalar(b, like, ifFalse));
  }

  static Node both(Node x, Node y, Builder b) {
    return Formulas.isFilledWith(x, 1)
        ? y
        : Formulas.isFilledWith(y, 1) ? x : b.add(Binary.MINIMUM, x, y);
  }
}
