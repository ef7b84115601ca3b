package dev.tosail.internal.prepare;

import dev.tosail.ir.DType;
import dev.tosail.ir.Node;
import dev.tosail.ir.Operator;
import dev.tosail.ops.ArgReduce;
import dev.tosail.ops.Binary;
import dev.tosail.ops.Bitwise;
import dev.tosail.ops.Cast;
import dev.tosail.ops.Gather;
import dev.tosail.ops.Movement;
import dev.tosail.ops.Reduce;
import dev.tosail.ops.tosa.ArgMax;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Optional;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.DoubleStream;

/** Bounds on the values of an integer tensor. They are doubles, so that they cannot overflow. */
record Interval(double low, double high) {
  static Interval of(DType kind) {
    return new Interval((double) kind.min(), (double) kind.max());
  }

  static Interval around(DoubleStream values) {
    DoubleSummaryStatistics all = values.summaryStatistics();
    return all.getCount() == 0 ? new Interval(0, 0) : new Interval(all.getMin(), all.getMax());
  }

  static Interval upTo(double magnitude) {
    return new Interval(-magnitude, magnitude);
  }

  boolean fits(DType kind) {
    return low >= (double) kind.min() && high <= (double) kind.max();
  }

  double magnitude() {
    return Math.max(-low, high);
  }

  /**
   * The bounds of a node's results before they wrap around, if its operator is known.
   *
   * @param in the bounds of its operands
   */
  static Optional<Interval> ofResult(Node node, List<Interval> in) {
    Operator op = node.op();
    if (op instanceof ArgReduce || op instanceof ArgMax) {
      return Optional.of(
          new Interval(
              0, node.input(0).shape().size() / (double) Math.max(1, node.shape().size()) - 1));
    }
    if (op instanceof Reduce reduce && reduce.kind() == Reduce.Kind.SUM) {
      double terms =
          reduce.axes().stream().mapToDouble(node.input(0).shape()::dim).reduce(1, (m, n) -> m * n);
      // The partial sums must fit too.
      return Optional.of(in.get(0).corners(new Interval(1, terms), (x, n) -> x * n));
    }
    if (op instanceof Reduce
        || op instanceof Gather
        || (op instanceof Cast && !node.input(0).type().values().dtype().isFloat())) {
      return Optional.of(in.get(0));
    }
    if (op instanceof Movement) {
      return Optional.of(around(in.stream().flatMapToDouble(Interval::ends)));
    }
    if (op instanceof Binary binary) {
      return Optional.of(in.get(0).then(binary, in.get(1)));
    }
    return op instanceof Bitwise bitwise
        ? Optional.of(in.get(0).then(bitwise, in.get(1)))
        : Optional.empty();
  }

  private Interval then(Binary op, Interval other) {
    return switch (op) {
      case ADD -> corners(other, Double::sum);
      case SUBTRACT -> corners(other, (x, y) -> x - y);
      case MULTIPLY -> corners(other, (x, y) -> x * y);
      case DIVIDE ->
          other.low > 0 ? corners(other, (x, y) -> (double) (long) (x / y)) : upTo(magnitude());
      case MAXIMUM -> corners(other, Math::max);
      case MINIMUM -> corners(other, Math::min);
    };
  }

  private Interval then(Bitwise op, Interval other) {
    return switch (op) {
      case AND, OR, XOR -> {
        double span =
            Math.scalb(
                2.0,
                Math.getExponent(
                    Math.max(
                        1, Math.max(Math.max(high, other.high), -Math.min(low, other.low) - 1))));
        yield op == Bitwise.AND && other.low >= 0
            ? new Interval(0, other.high)
            : new Interval(low < 0 || other.low < 0 ? -span : 0, span - 1);
      }
      case SHIFT_LEFT -> upTo(Math.scalb(magnitude(), (int) Math.max(0, other.high)));
      case SHIFT_RIGHT -> new Interval(Math.min(low, 0), Math.max(high, 0));
    };
  }

  private DoubleStream ends() {
    return DoubleStream.of(low, high);
  }

  private Interval corners(Interval other, DoubleBinaryOperator op) {
    return around(ends().flatMap(x -> other.ends().map(y -> op.applyAsDouble(x, y))));
  }
}
