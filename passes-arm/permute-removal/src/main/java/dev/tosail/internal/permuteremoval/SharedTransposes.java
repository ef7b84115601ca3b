package dev.tosail.internal.permuteremoval;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Quantization;
import dev.tosail.ir.Shape;
import dev.tosail.ops.Formulas;
import dev.tosail.ops.Transpose;
import dev.tosail.spi.PassContext;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Transposes of one node that differ only in where they put axes of size 1 give the same bytes. The
 * first stays, and the others become reshapes of it.
 */
final class SharedTransposes implements PassContext.Mapper {
  private record Bytes(Node source, Permutation order, Optional<Quantization> meaning) {}

  private final Map<Bytes, Node> firsts = new HashMap<>();

  /** One order for all that lay out a shape's elements alike: its axes of size 1 come first. */
  static Permutation inMemory(Permutation order, Shape shape) {
    return new Permutation(
        Stream.concat(
                order.axes().stream().filter(axis -> shape.dim(axis) == 1).sorted(),
                order.axes().stream().filter(axis -> shape.dim(axis) != 1))
            .toList());
  }

  @Override
  public Node map(Node original, Node rebuilt, Builder b) {
    if (!(rebuilt.op() instanceof Transpose transpose)) {
      return rebuilt;
    }
    Node source = rebuilt.input(0);
    Node first =
        firsts.computeIfAbsent(
            new Bytes(
                source, inMemory(transpose.order(), source.shape()), rebuilt.type().quantization()),
            unused -> rebuilt);
    return Formulas.reshape(b, first, rebuilt.shape());
  }
}
