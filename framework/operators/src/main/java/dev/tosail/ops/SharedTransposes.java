package dev.tosail.ops;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Permutation;
import dev.tosail.ir.Quantization;
import dev.tosail.spi.PassContext;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Transposes of one node that differ only in where they put axes of size 1 give the same bytes. The
 * first stays, and the others become reshapes of it.
 */
final class SharedTransposes implements PassContext.Mapper {
  private record Bytes(Node source, Permutation order, Optional<Quantization> meaning) {}

  private final Map<Bytes, Node> firsts = new HashMap<>();

  @Override
  public Node map(Node original, Node rebuilt, Builder b) {
    if (!(rebuilt.op() instanceof Transpose transpose)) {
      return rebuilt;
    }
    Node source = rebuilt.input(0);
    Node first =
        firsts.computeIfAbsent(
            new Bytes(
                source,
                new Relayout.Read(source, transpose.order()).inMemory(),
                rebuilt.type().quantization()),
            unused -> rebuilt);
    return Formulas.reshape(b, first, rebuilt.shape());
  }
}
