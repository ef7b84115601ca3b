package dev.tosail.internal.torch.aten;

import static com.google.common.base.Preconditions.checkArgument;

import dev.tosail.ir.Builder;
import dev.tosail.ir.Node;
import dev.tosail.ir.Tensor;
import dev.tosail.ops.Formulas;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Adds rows to a table at constant indices, as a decomposed {@code istft} does. Stretches of rows
 * that do not overlap are joined into one layer, and the layers are added.
 */
final class OverlapAdd {
  /** Each sum of two layers is rounded. */
  private static final int MOST_LAYERS = 16;

  private static final int MOST_STRETCHES = 1024;

  private final Builder b;
  private final Node table;
  private final List<Node> pieces = new ArrayList<>();
  private int end;

  private OverlapAdd(Builder b, Node table) {
    this.b = b;
    this.table = table;
  }

  /** The rows are on axis 1. It is empty if the indices are too scattered. */
  static Optional<Node> of(Builder b, Node table, int[] indices, Node updates) {
    if (!table.type().dtype().isFloat()) {
      return Optional.empty();
    }
    int size = table.shape().dim(1);
    List<OverlapAdd> layers = new ArrayList<>();
    for (int start = 0, next = 1, stretches = 0; start < indices.length; next++) {
      if (next < indices.length && indices[next] == indices[next - 1] + 1) {
        continue;
      }
      int row = indices[start];
      checkArgument(row >= 0 && indices[next - 1] < size, "an index is out of range");
      if (layers.stream().noneMatch(layer -> layer.end <= row)) {
        layers.add(new OverlapAdd(b, table));
      }
      if (layers.size() > MOST_LAYERS || ++stretches > MOST_STRETCHES) {
        return Optional.empty();
      }
      OverlapAdd free = layers.stream().filter(layer -> layer.end <= row).findFirst().orElseThrow();
      free.skipTo(row);
      free.append(Formulas.slice(b, updates, 1, start, next - start));
      start = next;
    }
    List<Term> terms = new ArrayList<>();
    if (!Formulas.isFilledWith(Calls.known(table).map(b::constant).orElse(table), 0)) {
      terms.add(new Term(b, table));
    }
    for (OverlapAdd layer : layers) {
      layer.skipTo(size);
      terms.add(new Term(b, Formulas.concat(b, layer.pieces, 1)));
    }
    return terms.stream().reduce(Term::plus).map(Term::node);
  }

  private void skipTo(int row) {
    if (row > end) {
      append(
          b.constant(Tensor.filled(table.type().withShape(table.shape().with(1, row - end)), 0)));
    }
  }

  private void append(Node piece) {
    pieces.add(piece);
    end += piece.shape().dim(1);
  }
}
